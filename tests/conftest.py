import pytest
from harness import MPIS, Mpi


@pytest.fixture(params=MPIS, scope="session")
def mpi(request):
    """Runs a test once for each MPI."""
    return Mpi(request.param)


@pytest.fixture(scope="session")
def default_mpi():
    """For tests whose subject does not depend on the MPI."""
    return Mpi(MPIS[0])
