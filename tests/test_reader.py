"""`rankline dump`, and the reader as a library for other programs."""

import re
import subprocess

import pytest
from harness import BUILD, RANKLINE, ROOT, TESTS, rankline, report, run, start

LIBRARY = BUILD / "lib" / "librankline-reader.so"


def generate(directory, *options):
    run([BUILD / "tests" / "generate-recording", directory, *options])
    return directory


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """Four ranks, each with 100 steps of two MPI_Sendrecv and one MPI_Allreduce."""
    return generate(tmp_path_factory.mktemp("ring") / "run", "-r", 4, "-c", 1200, "-p", "sendrecv", "-R", 50)


def rows(directory, *options):
    return [line.split("\t") for line in rankline("dump", directory, *options).stdout.splitlines()[1:]]


def test_dump_has_a_line_for_each_call_with_what_it_did(ring):
    found = rows(ring)
    assert len(found) == 4 * 302 and {len(row) for row in found} == {8}
    assert found[0] == ["0", "0", "0.000000000", "0.001000000", "MPI_Init", "main", "synthetic.c:10", ""]
    assert found[1][4:] == [
        "MPI_Sendrecv",
        "shift",
        "synthetic.c:30",
        "send comm=MPI_COMM_WORLD peer=3 tag=0 bytes=8192; receive comm=MPI_COMM_WORLD peer=1 tag=0 bytes=8192",
    ]


def test_a_selection_is_the_calls_that_overlap_it(ring):
    wanted = [
        row
        for row in rows(ring)
        if row[0] in ("1", "3") and float(row[2]) < 0.006 and float(row[2]) + float(row[3]) > 0.003
    ]
    assert len(wanted) > 100
    assert rows(ring, "--from", "0.003", "--to", "0.006", "--ranks", "1,3") == wanted


def test_a_selection_outside_the_recording_is_refused(ring):
    assert "no rank 4" in rankline("dump", ring, "--ranks", "2-4", status=1).stderr
    assert "starts after the run" in rankline("dump", ring, "--from", "100", status=1).stderr


def test_dump_says_that_a_profile_has_no_calls(tmp_path):
    result = rankline("dump", generate(tmp_path / "run", "-c", 1000, "--profile"), status=1)
    assert "RANKLINE_MODE=trace" in result.stderr and result.stdout == ""


def test_dump_ends_a_killed_rank_with_its_unfinished_call(tmp_path):
    last = rows(generate(tmp_path / "run", "-c", 1000, "--killed"))[-1]
    assert (last[4], last[7]) == ("MPI_Sendrecv", "unfinished")


def test_dump_fails_if_its_output_does(ring):
    with open("/dev/full", "w") as full, start([RANKLINE, "dump", ring], stdout=full) as process:
        assert "No space left" in process.communicate()[1] and process.returncode == 1


def test_many_ranks_need_few_open_files(tmp_path):
    directory = generate(tmp_path / "run", "-r", 500, "-c", 30000, "-R", 20)
    dump = run(["sh", "-c", 'ulimit -n 32 && exec "$@"', "sh", RANKLINE, "dump", directory])
    assert dump.stdout.count("\tMPI_Allreduce\t") == 500 * 10 and dump.stderr == ""
    assert report(directory)["run"]["complete"] is True


def test_the_library_exports_only_its_interface():
    exported = {line.split()[-1] for line in run(["nm", "-D", "--defined-only", LIBRARY]).stdout.splitlines()}
    declared = set(re.findall(r"\b(rankline_\w+)\(", (ROOT / "include" / "rankline" / "reader.h").read_text()))
    assert exported == declared


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c11", "-pedantic"], ["c++", "-xc++"]], ids=["c", "c++"])
@pytest.mark.parametrize("header", sorted(path.name for path in (ROOT / "include" / "rankline").glob("*.h")))
def test_each_public_header_compiles_alone(compiler, header):
    strict = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    run([*compiler, *strict, f"-I{ROOT}/include", "-"], input=f"#include <rankline/{header}>\n")


def compile_against_library(source, program):
    sanitized = "__asan" in run(["nm", "-D", LIBRARY]).stdout
    flags = ["-fsanitize=address,undefined"] * sanitized + [f"-I{ROOT}/include", f"-Wl,-rpath,{LIBRARY.parent}"]
    run(["cc", "-O2", "-Wall", "-Werror", *flags, "-o", program, "-xc", "-", "-xnone", LIBRARY], input=source)
    return program


def test_the_example_in_the_manual_works(ring, tmp_path):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / "reader.md").read_text(), re.DOTALL)
    example = compile_against_library(source, tmp_path / "example")
    assert run([example, ring]).stdout == "".join(f"rank {rank} sent {200 * 8192} bytes\n" for rank in range(4))


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_each_reading_of_a_running_job_is_a_true_beginning_of_it(default_mpi, tmp_path, mode):
    reader = compile_against_library((TESTS / "programs" / "read_numbered.c").read_text(), tmp_path / "reader")
    program = ["env", f"LD_PRELOAD={default_mpi.library}", default_mpi.compile("numbered_sends.c")]
    settings = {"RANKLINE_MODE": mode, "RANKLINE_DIR": tmp_path / "run"}
    with start([*default_mpi.launcher(1), *program], settings, stdin=subprocess.PIPE) as job:
        try:
            assert job.stdout.readline() == "sending\n"
            run([reader, tmp_path / "run", 600000])
        finally:
            job.communicate(timeout=60)
    assert job.returncode == 0
