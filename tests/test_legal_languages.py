"""Fortran's three bindings, C++ and Python."""

import os
import sys

import pytest
from conformance import (
    MODES,
    Expected,
    check_archive,
    check_summary,
    functions_of,
    record_case,
    sites_of,
)
from harness import TESTS, Mpi, check_otf2, line_of, rankline, report, run

TWIN = Expected(
    {
        "Send": (3, 12, 0),
        "Recv": (1, 0, 12),
        "Irecv": (2, 0, 32),
        "Startall": (6, 120, 120),
        "Allreduce": (2, 16, 16),
        "Gatherv": (2, 12, 12),
        "Alltoallw": (2, 16, 16),
        "Bcast": (2, 8, 8),
        "Put": (2, 56, 0),
        "Comm_size": 0,
        "Comm_get_attr": 4,
        "File_write_at_all": 2,
    },
    {(0, 1): (6, 112), (1, 0): (5, 100)},
)


@pytest.fixture(scope="module")
def c_twin(mpi, tmp_path_factory):
    directory = tmp_path_factory.mktemp("twin") / "run"
    record_case(mpi, directory, mpi.compile("legal/twin.c"))
    summary = report(directory)
    check_summary(summary, TWIN)
    return functions_of(summary), check_archive(directory, summary, TWIN)


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran_matches_its_c_twin(mpi, tmp_path, c_twin, binding):
    source, flags = "legal/twin.F90", (f"-DBINDING_{binding}", "-fallow-argument-mismatch")
    bare = run([*mpi.launcher(2), mpi.compile(source, *flags)], cwd=tmp_path).stdout
    preloaded = record_case(mpi, tmp_path / "trace", mpi.compile(source, *flags)).stdout
    relinked = [*mpi.launcher(2), mpi.compile(source, *flags, relink=True)]
    assert bare == preloaded == run(relinked, env={"RANKLINE_DIR": tmp_path / "profile"}, cwd=tmp_path).stdout
    for mode in MODES:
        summary = report(tmp_path / mode)
        check_summary(summary, TWIN)
        assert functions_of(summary) == c_twin[0]
        assert summary["io"]["written_bytes"] == 64
        # gfortran gives no line to a generic call whose arguments are all plain variables.
        assert all(site["file"].endswith("twin.F90") for site in summary["callsites"])
        for function, marker in [("MPI_Send", "first send"), ("MPI_Waitany", "for any"), ("MPI_Barrier", "barrier")]:
            assert line_of(source, marker) in [site.get("line") for site in sites_of(summary, function)]
    archive = check_archive(tmp_path / "trace", summary, TWIN)
    assert archive["collective_bytes"] == c_twin[1]["collective_bytes"]
    assert archive["records"]["RMA_PUT"] == 2


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize("through_mpi", [False, True])
def test_exceptions_and_cancellation_are_unchanged(mpi, tmp_path, through_mpi, depth):
    program, arguments = mpi.compile("legal/unwinding.cpp"), ["through"] * through_mpi
    result = record_case(mpi, tmp_path / "run", program, *arguments, env={"RANKLINE_STACK_DEPTH": depth})
    assert result.stdout == f"caught {1 + through_mpi}, destroyed 2\n" * 2
    summary = report(tmp_path / "run")
    check_summary(summary, Expected({"Barrier": 4, "Allreduce": (2, 8, 8), "Finalize": 2}))
    assert any("solver::Grid<double>::exchange" in site["caller"] for site in sites_of(summary, "MPI_Barrier"))
    check_otf2(tmp_path / "run")


@pytest.mark.skipif("TEST_OPENMPI_BIN" in os.environ, reason="mpi4py is built for the system's Open MPI")
@pytest.mark.parametrize("mode", MODES)
def test_mpi4py_needs_no_change(tmp_path, mode):
    command = [*Mpi("openmpi").launcher(2), sys.executable, TESTS / "programs/legal/objects.py"]
    pickled = 3 * int(rankline("run", "--mode", mode, "-o", tmp_path / "run", *command).stdout)
    expected = Expected(
        {"Send": (4, pickled + 40, 0), "Mprobe": 3, "Recv": (1, 0, 40), "Allreduce": (2, 8, 8)},
        {(0, 1): (4, pickled + 40)},
    )
    summary = report(tmp_path / "run")
    check_summary(summary, expected)
    if mode == "trace":
        check_archive(tmp_path / "run", summary, expected)
