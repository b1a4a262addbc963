"""What samples say of real code: its kinds of instruction, its folded stacks, and the same hot functions as perf."""

import re
import shutil

import pytest
from harness import ROOT, rankline, report, run

SAMPLING = {"RANKLINE_SAMPLE_HZ": 1000}
SCALAR, VECTOR = ("-O2", "-fno-tree-vectorize"), ("-O3",)


def record(mpi, directory, flags, kind, mode="profile", **settings):
    mpi.record(directory, mpi.compile("loops.c", *flags), kind, ranks=1, mode=mode, env=SAMPLING | settings)
    return directory


def test_scalar_and_vector_builds_of_one_loop_are_told_apart(default_mpi, tmp_path):
    scalar = report(record(default_mpi, tmp_path / "scalar", SCALAR, "arithmetic"))["instructions"]
    vector = report(record(default_mpi, tmp_path / "vector", VECTOR, "arithmetic"))["instructions"]
    assert scalar["scalar"] > 0.5 and scalar["vector"] < 0.05
    assert vector["vector"] > 0.5 and vector["scalar"] < 0.2


def test_following_pointers_is_memory_access(default_mpi, tmp_path):
    assert report(record(default_mpi, tmp_path / "run", SCALAR, "memory"))["instructions"]["memory"] > 0.8


@pytest.mark.parametrize("mode", ["profile", "trace"])
def test_folded_stacks_have_the_planted_shares(default_mpi, tmp_path, mode):
    directory = record(default_mpi, tmp_path / "run", SCALAR, "shares", mode, RANKLINE_STACK_DEPTH=8)
    lines = rankline("export", directory, "--format", "folded").stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines)

    def share(leaf):
        return sum(n for stack, n in stacks.items() if re.search(f";main;(.*;)?{leaf}$", stack)) / sum(stacks.values())

    assert (share("arithmetic"), share("memory")) == pytest.approx((0.75, 0.25), abs=0.05)


def test_folded_stacks_need_samples(default_mpi, tmp_path):
    directory = record(default_mpi, tmp_path / "run", SCALAR, "memory", RANKLINE_SAMPLE_HZ=0)
    result = rankline("export", directory, "--format", "folded", "-o", tmp_path / "stacks", status=1)
    assert "no CPU samples" in result.stderr and not (tmp_path / "stacks").exists()


@pytest.mark.skipif(not shutil.which("lmp") or not shutil.which("perf"), reason="needs LAMMPS and perf")
def test_hot_functions_of_lammps_agree_with_perf(default_mpi, tmp_path):
    perf = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock", "-F", 2003, "-o", tmp_path / "perf.data"]
    if default_mpi.name != "openmpi" or run([*perf, "true"], status=None).returncode:
        pytest.skip("needs Open MPI, and a kernel that lets perf record")
    # The kernel's tick allows some 250 samples a second. With 2,000, the tolerance is over four standard deviations.
    script = (ROOT / "benchmarks" / "in.small-lj").read_text()
    (tmp_path / "in").write_text(re.sub(r"(?m)^run\s.*", "run 64000", script))
    # Both watch one and the same run.
    lammps = ["env", f"LD_PRELOAD={default_mpi.library}", "lmp", "-in", "in", "-log", "none"]
    run([*default_mpi.launcher(1), *perf, *lammps], env=SAMPLING | {"RANKLINE_DIR": tmp_path / "run"}, cwd=tmp_path)

    listing = run(["perf", "report", "-i", tmp_path / "perf.data", "--stdio", "-q", "-F", "sample,sym"]).stdout
    theirs = {name: int(count) for count, name in re.findall(r"(\d+) +\[\.\] (LAMMPS_NS::\S+)", listing)}
    ours = {hot["function"]: hot["self_s"] for hot in report(tmp_path / "run")["hotspots"]}
    top = sorted(theirs, key=theirs.get, reverse=True)[:5]
    assert max(ours, key=ours.get) == top[0]
    shares = [[found.get(name, 0) / sum(found.get(key, 0) for key in top) for name in top] for found in (ours, theirs)]
    print(*zip(top, *shares), sep="\n")
    assert shares[0] == pytest.approx(shares[1], abs=0.05)
