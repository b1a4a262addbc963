"""LAMMPS and HPC Challenge, as the system packages them for Open MPI."""

import os
import re
import shutil

import pytest
from conformance import archive_traffic, calls_of, traffic_of
from harness import RANKLINE, ROOT, Mpi, check_otf2, rankline, report, run

pytestmark = pytest.mark.skipif("TEST_OPENMPI_BIN" in os.environ, reason="built for the system's Open MPI")
LAUNCHER = Mpi("openmpi").launcher(2)
LAMMPS = ["lmp", "-in", ROOT / "benchmarks/in.small-lj", "-log", "none"]


@pytest.fixture(scope="module")
def lammps(tmp_path_factory):
    directory = tmp_path_factory.mktemp("lammps") / "run"
    rankline("run", "-o", directory, *LAUNCHER, *LAMMPS, cwd=directory.parent)
    return directory


def test_lammps_has_the_counts_that_score_p_gives(lammps):
    summary = report(lammps)
    calls = calls_of(summary)
    expected = {"Send": 163922, "Irecv": 163922, "Wait": 163922, "Allreduce": 40330, "Sendrecv": 11742}
    assert {name: calls[name] for name in expected} == expected
    assert any("CommBrick::forward_comm" in site["caller"] for site in summary["callsites"])
    assert archive_traffic(check_otf2(lammps)) == traffic_of(summary)


def test_lammps_agrees_with_open_mpi_monitoring(lammps, tmp_path):
    # Level 2 keeps the program's own messages, marked E, apart from those of collectives.
    monitoring = {"OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": 2}
    monitoring |= {"OMPI_MCA_pml_monitoring_enable_output": 3, "OMPI_MCA_pml_monitoring_filename": tmp_path / "seen"}
    run([*LAUNCHER, *LAMMPS], env=monitoring, cwd=tmp_path)
    text = "".join(path.read_text() for path in tmp_path.glob("seen*"))
    rows = [tuple(map(int, row)) for row in re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", text, re.M)]
    assert rows and traffic_of(report(lammps)) == {row[:2]: (row[3], row[2]) for row in rows}


def hpcc_results(folder, *prefix):
    folder.mkdir()
    shutil.copy(ROOT / "benchmarks/hpccinf.txt", folder)
    run([*prefix, *LAUNCHER, "hpcc"], env={"OPENBLAS_NUM_THREADS": 1}, cwd=folder)
    results = dict(re.findall(r"^(\w+)=(.*)$", (folder / "hpccoutf.txt").read_text(), re.M))
    return {name: results[name] for name in results if re.search("Success|Errors$|_N$|HPL_.norm", name)}


def test_hpcc_gives_its_results_and_a_faultless_archive(tmp_path):
    bare = hpcc_results(tmp_path / "bare")
    assert bare["Success"] == "1"
    assert hpcc_results(tmp_path / "traced", RANKLINE, "run", "-o", tmp_path / "run") == bare
    summary = report(tmp_path / "run")
    assert summary["run"]["complete"]
    assert archive_traffic(check_otf2(tmp_path / "run")) == traffic_of(summary)
