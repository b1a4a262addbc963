"""Legal programs that reach the wrappers by an unusual road."""

import pytest
from harness import check_otf2, rankline, report


@pytest.fixture
def cancel_waiter(mpi):
    if mpi.name == "mpich":
        pytest.skip("MPICH 4.0 hangs in this program by itself")
    return mpi.compile("cancel_waiter.c")


def test_a_receive_cancelled_while_another_thread_waits_is_no_message(mpi, cancel_waiter, tmp_path):
    assert mpi.record(tmp_path / "r", cancel_waiter, ranks=1).stdout == "cancelled 1\n"
    records = check_otf2(tmp_path / "r")["records"]
    assert records["MPI_REQUEST_CANCELLED"] == 1
    assert "MPI_IRECV" not in records


def test_an_mpi_program_runs_under_no_mpi(cancel_waiter, tmp_path):
    result = rankline("run", "--no-mpi", "-o", tmp_path / "r", cancel_waiter)
    assert result.stdout == "cancelled 1\n"


def test_a_fortran_profiling_name_does_not_double_later_calls(mpi, tmp_path):
    mpi.record(tmp_path / "r", mpi.compile("profiling_names.f90"), ranks=1)
    calls = {function["name"]: function["calls"] for function in report(tmp_path / "r")["functions"]}
    assert calls["MPI_Barrier"] == 4
