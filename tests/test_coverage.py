"""Every function of mpi.h is wrapped, and every one that moves data has a hook."""

import re
import sys

import pytest
from conformance import mpi_version
from harness import BUILD, MPIS, ROOT, TESTS, Mpi, run

PASSED_THROUGH = r"MPI_(T_\w+|Wtime|Wtick|Aint_\w+|\w+_(c2f|f2c|c2f08|f082c|f2f08|f082f|toint|fromint))"
# These have the parameters of a call that communicates or makes a handle to follow, and do neither.
# MPI_Request_get_status_* leave their requests to a later call, which records them.
LOCAL = r"MPI_(Pack|Unpack|Grequest_start|Comm_get_parent|Request_get_status_\w+|\w+_iflush(_buffer)?)(_c)?"


def declarations(mpi):
    """The parameters of each function, read from mpi.h without the generator."""
    header = run([mpi.tool("mpicc"), "-E", "-P", TESTS / "programs/legal/plugin.c"]).stdout
    found = dict(re.findall(r"\bP(MPI_\w+) *\(([^()]*)\)", header))
    assert len(found) > 350
    return {name: parameters for name, parameters in found.items() if not re.fullmatch(PASSED_THROUGH, name)}


def moves_data(parameters):
    def has(pattern):
        return bool(re.search(pattern, parameters))

    transfers = has(r"void *\*") and has(r"MPI_Datatype") and has(r"MPI_(Comm|Win|File|Message)\b")
    return transfers or has(r"MPI_(Request|Message|Comm|Win|File) *(\*|\w+\[)")


def test_every_function_is_wrapped(mpi):
    exported = set(run(["nm", "-D", "--defined-only", mpi.library]).stdout.split())
    assert declarations(mpi).keys() - exported == set()


def test_every_call_that_moves_data_has_a_hook(mpi):
    rows = [line.split("\t") for line in (BUILD / "pmpi" / mpi.name / "coverage.tsv").read_text().splitlines()]
    hooked = {row[0] for row in rows if row[2] != "-"}
    moving = {name for name, parameters in declarations(mpi).items() if moves_data(parameters)}
    assert {"MPI_Send", "MPI_Waitall", "MPI_Put", "MPI_File_read_all", "MPI_Comm_split"} <= moving
    assert {name for name in moving - hooked if not re.fullmatch(LOCAL, name)} == set()


def test_the_coverage_page_is_current():
    if {name: mpi_version(Mpi(name)) for name in MPIS} != {"openmpi": (4, 1), "mpich": (4, 0)}:
        pytest.skip("the page describes other MPI versions")
    generated = run([sys.executable, TESTS / "tools/write-coverage", BUILD]).stdout
    assert generated == (ROOT / "docs/coverage.md").read_text()
