"""Collectives, one-sided communication and MPI-IO. The figures are worked out from the programs."""

import pytest
from conformance import SOME, Expected, check, functions_of, mpi_version
from harness import rankline, run

# Payloads (contributed, obtained) over three ranks, for blocks of 8 bytes or, in v forms, of 4, 8 and 12.
PAYLOADS = {
    "Bcast": (8, 16),
    "Reduce": (24, 8),
    "Gather": (24, 24),
    "Gatherv": (24, 24),
    "Scatter": (24, 24),
    "Scatterv": (24, 24),
    "Allgather": (24, 72),
    "Allgatherv": (24, 72),
    "Alltoall": (72, 72),
    "Alltoallv": (72, 72),
    "Alltoallw": (72, 72),
    "Allreduce": (24, 24),
    "Reduce_scatter": (72, 24),
    "Reduce_scatter_block": (72, 24),
    "Scan": (24, 24),
    "Exscan": (24, 16),
}
# A line of three ranks has four directed edges.
NEIGHBOURS = {
    "Neighbor_allgather": (24, 32),
    "Neighbor_allgatherv": (24, 32),
    "Neighbor_alltoall": (32, 32),
    "Neighbor_alltoallv": (32, 32),
    "Neighbor_alltoallw": (32, 32),
}
EVERY = PAYLOADS | NEIGHBOURS
# OTF2 counts a block once for each rank that it reaches.
ARCHIVE_BYTES = {
    "BCAST": [24, 24],
    "REDUCE": [24, 24],
    "GATHER": [24, 24],
    "GATHERV": [24, 24],
    "SCATTER": [24, 24],
    "SCATTERV": [24, 24],
    "ALLREDUCE": [72, 72],
    "ALLTOALLW": [72, 72],
    "SCAN": [48, 48],
}


@pytest.fixture(params=["", "_c"], ids=["int", "large"])
def suffix(request, mpi):
    if request.param and mpi.name == "openmpi" and mpi_version(mpi) < (6, 0):
        pytest.skip("no large-count functions")
    return request.param


def check_form(mpi, folder, case, suffix, functions):
    functions = {name + suffix: figures for name, figures in functions.items()}
    flags = ["-DLARGE"] if suffix else []
    return check(mpi, folder, "legal/collectives.c", case, Expected(functions, ranks=3), flags)


def test_blocking(mpi, tmp_path, suffix):
    _, archive = check_form(mpi, tmp_path, "blocking", suffix, {name: (3, *EVERY[name]) for name in EVERY})
    assert {name: archive["collective_bytes"][name] for name in ARCHIVE_BYTES} == ARCHIVE_BYTES


def test_nonblocking(mpi, tmp_path, suffix):
    functions = {"I" + name.lower(): (3, *EVERY[name]) for name in EVERY}
    _, archive = check_form(mpi, tmp_path, "nonblocking", suffix, functions)
    assert {name: archive["collective_bytes"][name] for name in ARCHIVE_BYTES} == ARCHIVE_BYTES
    assert archive["records"]["NON_BLOCKING_COLLECTIVE_COMPLETE"] == 3 * len(EVERY)


def test_persistent(mpi, tmp_path, suffix):
    left_out = {"Scatter"} if mpi.name == "mpich" and mpi_version(mpi) < (4, 1) else set()
    names = EVERY.keys() - left_out
    summary, archive = check_form(mpi, tmp_path, "persistent", suffix, {name + "_init": 3 for name in names})
    sent, received = (2 * sum(EVERY[name][side] for name in names) for side in (0, 1))
    assert functions_of(summary)["Start"] == (6 * len(names), sent, received)
    for name in ARCHIVE_BYTES.keys() - {name.upper() for name in left_out}:
        assert archive["collective_bytes"][name] == [2 * figure for figure in ARCHIVE_BYTES[name]], name


def test_persistent_collectives_started_in_different_orders_are_paired(mpi, tmp_path):
    summary, _ = check_form(mpi, tmp_path, "persistent_in_any_order", "", {"Bcast_init": 3})
    assert summary["matching"]["collectives"] == 2 * 3
    assert summary["matching"]["incomplete_collectives"] == 0
    rankline("export", tmp_path / "trace")
    lines = run(["otf2-print", "-G", tmp_path / "trace/otf2/traces.otf2"]).stdout.splitlines()
    copies = [line for line in lines if line.startswith("COMM ") and '"MPI_COMM_WORLD (persistent)"' in line]
    assert len(copies) == 3 and not any("CREATE_DESTROY" in line for line in copies)


def test_graphs(mpi, tmp_path):
    functions = {name: (6, 2 * sent, 2 * received) for name, (sent, received) in NEIGHBOURS.items()}
    check_form(mpi, tmp_path, "graphs", "", functions)


def test_in_place(mpi, tmp_path):
    names = "Reduce Gather Gatherv Scatter Scatterv Allgather Allgatherv Allreduce Reduce_scatter Scan".split()
    functions = {name: (3, *PAYLOADS[name]) for name in names}
    # An all-to-all in place leaves the rank's own block where it is.
    functions |= dict.fromkeys(["Alltoall", "Alltoallv", "Alltoallw"], (3, 48, 48))
    check_form(mpi, tmp_path, "in_place", "", functions)


ONE_SIDED = {
    "fences": Expected(
        {"Put": (4, 24, 0), "Get": (2, 0, 32), "Accumulate": (2, 40, 0), "Win_fence": 4},
        records={"RMA_PUT": 2, "RMA_GET": 2, "RMA_ATOMIC": 2, "RMA_WIN_CREATE": 2, "RMA_WIN_DESTROY": 2},
    ),
    "locks": Expected(
        {"Get_accumulate": (4, 16, 40), "Fetch_and_op": (2, 8, 8), "Compare_and_swap": (2, 16, 8)}
        | dict.fromkeys("Win_lock Win_unlock Win_lock_all Win_flush Win_flush_local_all Win_sync".split(), 2),
        records={"RMA_ATOMIC": 8, "RMA_REQUEST_LOCK": 4, "RMA_RELEASE_LOCK": 4},
    ),
    "with_requests": Expected(
        {"Rput": (2, 8, 0), "Rget": (2, 0, 16), "Raccumulate": (2, 24, 0), "Rget_accumulate": (2, 32, 32)},
        records={"RMA_PUT": 2, "RMA_GET": 2, "RMA_ATOMIC": 4, "RMA_OP_COMPLETE_NON_BLOCKING": 8},
    ),
    "epochs": Expected(
        {"Put": (4, 96, 0), "Win_post": 4, "Win_start": 4, "Win_complete": 4, "Win_wait": 2, "Win_test": SOME},
        records={"RMA_PUT": 4, "RMA_GROUP_SYNC": 16, "RMA_OP_COMPLETE_NON_BLOCKING": 4},
    ),
    "other_windows": Expected({"Put": (4, 24, 0), "Win_free": 6}, records={"RMA_WIN_CREATE": 6}),
}


@pytest.mark.parametrize("case", ONE_SIDED)
def test_one_sided(mpi, tmp_path, case):
    check(mpi, tmp_path, "legal/onesided.c", case, ONE_SIDED[case])


@pytest.mark.parametrize(
    "case, written, read", [("blocking", 80, 160), ("overlapped", 120, 48), ("short_read", 20, 20)]
)
def test_files(mpi, tmp_path, case, written, read):
    functions = {"File_open": 2, "File_close": 2, "Comm_rank": 2, "Comm_size": 2, "Barrier": 0, "Allreduce": 0}
    summary, _ = check(mpi, tmp_path, "legal/files.c", case, Expected(functions))
    assert (summary["io"]["written_bytes"], summary["io"]["read_bytes"]) == (written, read)
    assert "shared file.dat" in rankline("report", tmp_path / "profile").stdout
    rankline("export", tmp_path / "trace")
    lines = run(["otf2-print", "-A", tmp_path / "trace/otf2/traces.otf2"]).stdout.splitlines()
    assert any(line.startswith("IO_REGULAR_FILE") and "shared file.dat" in line for line in lines)
    results = [line.split("Bytes Result: ")[1] for line in lines if line.startswith("IO_OPERATION_COMPLETE")]
    assert sum(int(result.split(",")[0]) for result in results) == written + read
