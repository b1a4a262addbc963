"""Messages, requests and communicators. The figures are worked out from the programs; an int has 4 bytes."""

import pytest
from conformance import (
    MODES,
    SOME,
    Expected,
    alone,
    calls_of,
    check,
    check_archive,
    check_summary,
    functions_of,
    mpi_version,
    record_case,
    skip_if_it_fails_bare,
    traffic_of,
)
from harness import check_otf2, rankline, report, run

HUGE = 8 * (2**28 + 3)

MESSAGES = {
    "send_modes": Expected(
        {
            name: (1, 4 * ints, 0)
            for ints, name in enumerate("Send Ssend Bsend Rsend Isend Issend Ibsend Irsend".split(), 1)
        }
        | {"Irecv": (8, 0, 144), "Sendrecv_replace": (2, 72, 72), "Sendrecv": 2, "Waitall": 2},
        {(0, 1): (9, 180), (1, 0): (1, 36), (0, 0): (1, 0), (1, 1): (1, 0)},
        {"MPI_SEND": 8, "MPI_ISEND": 4, "MPI_ISEND_COMPLETE": 4, "MPI_IRECV": 8, "MPI_RECV": 4},
    ),
    "wildcards": Expected(
        {"Send": (4, 72, 0), "Recv": (2, 0, 28), "Irecv": (2, 0, 44)}, {(1, 0): (2, 32), (2, 0): (2, 40)}, ranks=3
    ),
    "partial_element": Expected({"Send": (1, 12, 0), "Recv": (1, 0, 12)}, {(0, 1): (1, 12)}),
    "no_peer": Expected(
        {"Sendrecv": (2, 8, 8), "Irecv": (4, 0, 24), "Isend": (4, 24, 0)}
        | dict.fromkeys("Send Recv Mprobe Mrecv Recv_init Start Wait".split(), 2),
        {(0, 1): (2, 20), (1, 0): (1, 12)},
        {"MPI_SEND": 1, "MPI_RECV": 1, "MPI_ISEND": 2, "MPI_IRECV_REQUEST": 2, "MPI_IRECV": 2},
    ),
    "over_two_gibibytes": Expected({"Send": (1, HUGE, 0), "Recv": (1, 0, HUGE)}, {(0, 1): (1, HUGE)}),
    "failed_calls": Expected(
        {"Send": (7, 20, 0), "Isend": 2, "Recv": (3, 0, 20), "Bcast": 2},
        {(0, 1): (1, 20)},
        {"MPI_SEND": 1, "MPI_RECV": 1, "MPI_ISEND": 0},
        misuse={"call_failed"},
    ),
    "error_handler": Expected({"Send": 4, "Bcast": 2}, misuse={"call_failed"}),
    "matched_probes": Expected(
        {"Send": (4, 40, 0), "Mprobe": 2, "Improbe": SOME, "Probe": 1, "Recv": (1, 0, 16)}, {(0, 1): (4, 40)}
    ),
    "large_counts": Expected(
        {
            "Send_c": (1, 12, 0),
            "Isend_c": (1, 20, 0),
            "Recv_c": (1, 0, 12),
            "Irecv_c": (1, 0, 20),
            "Sendrecv_c": (2, 56, 56),
        },
        {(0, 1): (3, 60), (1, 0): (1, 28)},
    ),
    "nonblocking_exchange": Expected({"Isendrecv": (2, 24, 24)}, {(0, 1): (1, 12), (1, 0): (1, 12)}),
    "partitioned": Expected({"Start": (6, 240, 240), "Pready": 12, "Wait": 6}, {(0, 1): (3, 240)}),
}

REQUESTS = {
    "recycled_types": Expected({"Isend": (10, 440, 0), "Irecv": (10, 0, 440)}, {(0, 1): (10, 440)}),
    "recycled_communicators": Expected(
        {"Isend": (6, 84, 0), "Irecv": (6, 0, 84), "Comm_free": 12}, {(0, 1): (3, 36), (1, 0): (3, 48)}
    ),
    "recycled_requests": Expected(
        {"Start": (10, 60, 60), "Issend": (5, 140, 0), "Irecv": (5, 0, 140), "Wait": 30},
        {(0, 1): (5, 60), (1, 0): (5, 140)},
        {"NON_BLOCKING_COLLECTIVE_COMPLETE": 10},
    ),
    "shared_handles": Expected(
        {"Isend": (60, 80, 0), "Irecv": (20, 0, 80), "Ibarrier": 40, "Wait": 60},
        {(0, 1): (20, 80)},
        {"MPI_ISEND_COMPLETE": 20, "MPI_IRECV": 20, "NON_BLOCKING_COLLECTIVE_COMPLETE": 40},
    ),
    "persistent": Expected(
        {"Start": (40, 120, 120), "Startall": (20, 120, 120), "Send_init": 2, "Wait": 40, "Test": 40},
        {(0, 1): (20, 80), (1, 0): (20, 160)},
        {"MPI_ISEND_COMPLETE": 40, "MPI_IRECV": 40},
    ),
    "cancel": Expected(
        {"Irecv": (2, 0, 12), "Cancel": 2}, {(0, 1): (1, 12)}, {"MPI_REQUEST_CANCELLED": 1, "MPI_IRECV": 1}
    ),
    "every_completion": Expected(
        {"Issend": (15, 120, 0), "Irecv": (15, 0, 120), "Waitany": 16, "Waitall": 10, "Testall": SOME},
        {(0, 1): (15, 120)},
        {"MPI_ISEND_COMPLETE": 15, "MPI_IRECV": 15},
    ),
    "status_then_wait": Expected(
        {"Issend": (1, 16, 0), "Irecv": (1, 0, 16), "Wait": 2},
        {(0, 1): (1, 16)},
        {"MPI_ISEND_COMPLETE": 1, "MPI_IRECV": 1},
    ),
    "freed_in_flight": Expected(
        {"Issend": (5, 120, 0), "Irecv": (5, 0, 20), "Request_free": 5}, {(0, 1): (5, 120), (1, 0): (5, 20)}
    ),
    "generalised": Expected({"Grequest_start": 2}, records={"MPI_IRECV": 0}),
    "many_requests": Expected(
        {"Send": (100000, 400000, 0), "Irecv": (100000, 0, 400000), "Waitall": 1}, {(0, 1): (100000, 400000)}
    ),
}

COMMUNICATORS = {
    "unequal_sides": Expected(
        {"Bcast": (3, 20, 20), "Gather": (3, 24, 24), "Allgather": (3, 12, 16), "Alltoallv": (3, 32, 32)},
        {(0, 2): (1, 4), (0, 1): (1, 8), (1, 0): (1, 12)},
        ranks=3,
    ),
    "merged": Expected({"Intercomm_merge": 6, "Barrier": 6}, {(0, 2): (1, 4), (1, 0): (1, 8)}, ranks=3),
    "duplicated_without_blocking": Expected({"Comm_idup": 6, "Barrier": 6}, {(2, 0): (2, 12)}, ranks=3),
    "from_groups": Expected(
        {"Comm_create_group": 6, "Barrier": 11}, {(1, 0): (2, 12), (1, 2): (1, 12), (2, 0): (2, 36)}, ranks=3
    ),
    "splits": Expected(
        {"Barrier": 8, "Sendrecv": (3, 48, 48)},
        {(0, 2): (1, 4), (2, 0): (2, 20), (0, 0): (1, 16), (1, 1): (1, 16), (2, 2): (1, 16)},
        ranks=3,
    ),
    "session": Expected({"Session_init": 2, "Init": 0, "Barrier": 2}, {(1, 0): (1, 24)}),
}


@pytest.mark.parametrize("case", MESSAGES)
def test_messages(mpi, tmp_path, case, request):
    if case == "error_handler" and mpi.name == "mpich" and mpi_version(mpi) >= (5, 0):
        record_case(mpi, tmp_path / "unchanged", mpi.compile("legal/messages.c"), case)
        reason = "MPICH 5 returns success once the program's handler has run, so the failed send counts as a message"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    check(mpi, tmp_path, "legal/messages.c", case, MESSAGES[case])


@pytest.mark.parametrize("case", REQUESTS)
def test_requests(mpi, tmp_path, case):
    check(mpi, tmp_path, "legal/requests.c", case, REQUESTS[case])


@pytest.mark.parametrize("case", COMMUNICATORS)
def test_communicators(mpi, tmp_path, case):
    check(mpi, tmp_path, "legal/communicators.c", case, COMMUNICATORS[case])


@pytest.mark.parametrize("mode", MODES)
def test_a_freed_receive_is_no_misuse(mpi, tmp_path, mode):
    record_case(mpi, tmp_path / "run", mpi.compile("legal/requests.c"), "freed_receive", mode=mode)
    check_summary(report(tmp_path / "run"), Expected({"Ssend": (1, 24, 0)}, {(0, 1): (1, 24)}))
    if mode == "trace":
        check_otf2(tmp_path / "run", partial=True)


@pytest.mark.parametrize("mode", MODES)
def test_a_truncated_message_is_an_error_and_nothing_else(mpi, tmp_path, mode):
    record_case(mpi, tmp_path / "run", mpi.compile("legal/messages.c"), "truncated", mode=mode)
    check_summary(report(tmp_path / "run"), Expected({"Ssend": (3, 48, 0)}, {(0, 1): (3, 48)}, misuse={"call_failed"}))


def test_names_and_grids_reach_otf2(mpi, tmp_path):
    expected = Expected({"Cart_sub": 4}, {(1, 0): (1, 4), (3, 2): (1, 4), (3, 0): (1, 8)}, ranks=4)
    check(mpi, tmp_path, "legal/communicators.c", "named_grid", expected)
    rankline("export", tmp_path / "trace")
    lines = run(["otf2-print", "-G", tmp_path / "trace/otf2/traces.otf2"]).stdout.splitlines()
    assert sum(line.startswith("COMM ") and '"the grid"' in line.split("Parent")[0] for line in lines) == 1
    assert any(line.startswith("CART_TOPOLOGY") and "2 Dimensions" in line for line in lines)


def test_ranks_that_meet_through_a_port(mpi, tmp_path):
    skip_if_it_fails_bare(mpi, 2, mpi.compile("legal/communicators.c"), "connected")
    expected = Expected({"Comm_accept": 2, "Comm_connect": 2, "Comm_disconnect": 4}, {(1, 0): (2, 12)})
    check(mpi, tmp_path, "legal/communicators.c", "connected", expected)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("function", ["Comm_spawn", "Comm_spawn_multiple"])
def test_a_spawned_job_is_its_own_recording(mpi, tmp_path, mode, function):
    program = mpi.compile("legal/communicators.c", relink=True)
    skip_if_it_fails_bare(mpi, 1, mpi.compile("legal/communicators.c"), "spawn", function)
    settings = {"RANKLINE_MODE": mode, "RANKLINE_DIR": tmp_path / "run"}
    run([*mpi.launcher(1), program, "spawn", function], env=settings, cwd=tmp_path)
    parent = report(tmp_path / "run")
    check_summary(parent, Expected({function: 1, "Send": (1, 12, 0)}, ranks=1))
    (folder,) = (tmp_path / "run").glob("spawn-*")
    children = Expected({"Recv": (1, 0, 12), "Sendrecv": (2, 40, 40)}, {(0, 1): (1, 20), (1, 0): (1, 20)})
    check_summary(report(folder), children)
    if mode == "trace":
        check_otf2(tmp_path / "run")
        check_archive(folder, report(folder), children)


def poll(mpi, directory, mode, polls):
    settings = alone(mpi, directory, mode) | {"OMPI_MCA_mpi_yield_when_idle": "0", "OMPI_MCA_btl": "self"}
    run([mpi.compile("legal/messages.c"), "polling", polls], env=settings)
    summary = report(directory)
    assert (calls_of(summary)["Iprobe"], calls_of(summary)["Test"]) == (polls // 2, polls // 2)
    assert functions_of(summary)["Irecv"] == (1, 0, 4)
    assert sum(file.stat().st_size for file in (directory / "raw").iterdir()) < 200_000
    return summary["ranks"][0]["peak_rss_bytes"]


@pytest.mark.parametrize("mode", MODES)
def test_failed_polls_are_counted_exactly(mpi, tmp_path, mode):
    poll(mpi, tmp_path / "run", mode, 1_000_000)


def test_a_hundred_million_polls_take_no_more_room(default_mpi, tmp_path):
    few = poll(default_mpi, tmp_path / "few", "trace", 1000)
    assert poll(default_mpi, tmp_path / "many", "trace", 100_000_000) < few + 2**22
    check_otf2(tmp_path / "many")


@pytest.mark.parametrize("order", [(0, 2, 4, 6, 8, 9, 7, 5, 3, 1), (1, 2, 4, 3, 5, 6, 7, 8, 0, 9)])
def test_members_in_runs_and_out_of_them_get_their_world_ranks(default_mpi, tmp_path, order):
    program = default_mpi.compile("legal/communicators.c")
    record_case(default_mpi, tmp_path / "run", program, "in_given_order", *order, ranks=len(order))
    assert traffic_of(report(tmp_path / "run")) == dict.fromkeys(zip(order, order[1:] + order[:1]), (1, 4))
