"""Real traced runs, and every way to read them, in a build with -DRANKLINE_SANITIZE=ON. A finding of either
sanitizer ends the process, and so fails the test."""

import pytest
from harness import BUILD, RANKLINE, rankline, report, run

pytestmark = pytest.mark.skipif(
    "RANKLINE_SANITIZE:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text(), reason="needs a sanitized build"
)

# The MPI libraries leak, so only the tools are checked for that.
RANKS = {"ASAN_OPTIONS": "detect_leaks=0"}
EVERYTHING = {"RANKLINE_MODE": "trace", "RANKLINE_SAMPLE_HZ": 1000, "RANKLINE_IO": "yes"}
JOBS = [
    ("../../docs/examples/halo.c", [100], EVERYTHING),
    ("../../benchmarks/callcost.c", ["halo", 100_000], EVERYTHING),
    ("../../benchmarks/callcost.c", ["irregular", 50_000], {"RANKLINE_MODE": "profile"}),
    ("../../benchmarks/callcost.c", ["polling", 50_000], EVERYTHING),
    ("../../benchmarks/callcost.F90", ["halo", 1000], EVERYTHING),
    ("../../benchmarks/wide.c", ["threads", 20_000, 4], EVERYTHING),
    ("../../benchmarks/wide.c", ["churn", 1000, 1], EVERYTHING),
    ("../../benchmarks/wide.c", ["sites", 10_000, 4096], EVERYTHING),
    ("../../benchmarks/wide.c", ["deep", 1000, 20], EVERYTHING | {"RANKLINE_STACK_DEPTH": 8}),
    ("../../benchmarks/wide.c", ["one-sided", 1000, 10], EVERYTHING),
    ("../../benchmarks/wide.c", ["file", 100, 8], EVERYTHING),
    ("../../benchmarks/wide.c", ["neighbours", 100, 16], EVERYTHING),
]


def read_in_every_way(recording, traced):
    for form in ("text", "csv", "html"):
        rankline("report", recording, "--format", form)
    rankline("status", recording)
    rankline("compare", recording, recording)
    if traced:
        rankline("dump", recording)
        rankline("export", recording)
        rankline("export", recording, "--format", "perfetto", "--ranks", 0)


@pytest.mark.parametrize("source, arguments, settings", JOBS)
def test_a_relinked_run(mpi, source, arguments, settings, tmp_path):
    program = mpi.compile(source, "-fsanitize=address,undefined", relink=True)
    run([*mpi.launcher(2), program, *arguments], env=RANKS | settings | {"RANKLINE_DIR": "out"}, cwd=tmp_path)
    assert (tmp_path / "out" / "summary.txt").exists() and report(tmp_path / "out")["run"]["complete"]
    read_in_every_way(tmp_path / "out", settings["RANKLINE_MODE"] == "trace")


def test_a_killed_run_under_the_command(mpi, tmp_path):
    runtime = run(["cc", "-print-file-name=libasan.so"]).stdout.strip()
    command = [RANKLINE, "run", "-o", "out", "-n", 2, mpi.compile("launched.c"), "die"]
    errors = run(command, status=None, env=RANKS | {"LD_PRELOAD": runtime}, cwd=tmp_path).stderr
    assert "Sanitizer" not in errors and "runtime error" not in errors
    assert (tmp_path / "out" / "summary.txt").exists()
    read_in_every_way(tmp_path / "out", True)
