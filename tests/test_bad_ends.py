"""Crashes and kills lose no completed call, and change nothing about how the job ends."""

import random
import resource
import signal
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conformance import (
    MODES,
    alone,
    calls_of,
    functions_of,
    kill_job,
    place_of,
    running,
    traffic_of,
    wait_until,
)
from harness import MPIS, Mpi, check_otf2, line_of, rankline, report, run, start

SOURCE = "troubled/endings.c"


def check_remains(directory, mode):
    summary = report(directory)
    assert not summary["run"]["complete"]
    assert functions_of(summary)["Sendrecv_replace"] == (100, 400, 400)
    assert calls_of(summary)["Comm_size"] == 80000
    assert traffic_of(summary) == {(0, 1): (50, 200), (1, 0): (50, 200)}
    assert summary["misuse"] == []
    (waiting,) = [call for call in summary["unfinished"] if call["rank"] == 1]
    line = line_of(SOURCE, "where rank 1 waits")
    assert (waiting["function"], place_of(waiting)) == ("MPI_Recv", ("endings.c", line))
    assert (waiting["waits_for"], waiting["tag"], waiting["communicator"]) == ([0], 42, "MPI_COMM_WORLD")
    text = rankline("report", directory).stdout
    assert "incomplete" in text and f"MPI_Recv at endings.c:{line}" in text and "tag 42" in text
    if mode == "trace":
        assert check_otf2(directory, partial=True)["traffic"] == {"0>1": [50, 200], "1>0": [50, 200]}
    return summary


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "case, ending, status",
    [("aborts", "aborted", 7), ("faults", "killed", None), ("is_killed", "killed", None), ("exits", "exited", 5)],
)
def test_one_rank_fails(mpi, tmp_path, mode, case, ending, status):
    program = mpi.compile(SOURCE)
    traced = mpi.record(tmp_path / "run", program, case, mode=mode, status=None, cwd=tmp_path, timeout=30)
    summary = check_remains(tmp_path / "run", mode)
    assert (summary["endings"][0]["ending"], summary["endings"][0].get("status")) == (ending, status)
    assert "deadlock" not in {diagnosis["cause"] for diagnosis in summary["diagnoses"]}
    bare = run([*mpi.launcher(2), program, case], status=None, cwd=tmp_path)
    statuses = {traced.returncode, bare.returncode}
    if mpi.name == "mpich":
        # Its launcher may mix in the other rank's SIGKILL. Traced or not, it also sometimes loses the failing
        # rank's status, and puts 1 in its place.
        statuses = {each | signal.SIGKILL for each in statuses} - {1 | signal.SIGKILL}
    assert traced.returncode and bare.returncode and len(statuses) <= 1


@pytest.mark.parametrize("mode", MODES)
def test_a_killed_deadlock(mpi, tmp_path, mode):
    with running(mpi, tmp_path / "run", mpi.compile(SOURCE), "deadlocks", mode=mode) as job:
        assert job.stdout.readline() == "stuck\n"
        wait_until(lambda: len(report(tmp_path / "run")["unfinished"]) == 2)
        kill_job(job)
    summary = check_remains(tmp_path / "run", mode)
    assert [(found["cause"], found["certain"], found["ranks"]) for found in summary["diagnoses"]] == [
        ("deadlock", True, "0-1")
    ]


def test_run_summarises_a_crashed_job(mpi, tmp_path):
    rankline("run", "-o", tmp_path / "run", *mpi.launcher(2), mpi.compile(SOURCE), "aborts", status=7)
    assert "rank 0 called MPI_Abort with code 7" in (tmp_path / "run/summary.txt").read_text()


def test_signal_handlers_are_unchanged(mpi, tmp_path):
    program, settings = mpi.compile(SOURCE), alone(mpi, tmp_path / "run")
    bare = run([program, "lists_signals"], env=settings | {"LD_PRELOAD": ""}).stdout
    assert run([program, "lists_signals"], env=settings).stdout == bare
    run([program, "handles_its_fault"], env=alone(mpi, tmp_path / "handled"), status=50 + signal.SIGSEGV)
    assert calls_of(report(tmp_path / "handled"))["Barrier"] == 1


def test_core_dumps_are_unchanged(mpi, tmp_path):
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    if not pattern.startswith("core") or limit == 0:
        pytest.skip("this system does not put core dumps in the current folder")
    program = mpi.compile(SOURCE)
    command = ["prlimit", f"--core={limit}", program, "dumps_core"]
    run(command, env=alone(mpi, tmp_path / "run"), status=-signal.SIGABRT, cwd=tmp_path)
    (core,) = tmp_path.glob("core*")
    assert " in dumps_core " in run(["gdb", "-nx", "-batch", "-ex", "bt", program, core]).stdout
    core.unlink()


@pytest.mark.parametrize("mode", MODES)
def test_a_kill_at_any_instant_loses_and_doubles_nothing(tmp_path, mode):
    # MPICH starts the faster. A rank that does nothing but call MPI spends much of its time sealing chunks.
    mpi = Mpi("mpich" if "mpich" in MPIS else MPIS[0])
    program, moments = mpi.compile("troubled/counter.c"), random.Random(mode)
    counter = tmp_path / "counter"
    for trial in range(150):
        directory = tmp_path / f"run-{trial}"
        counter.write_bytes(bytes(8))
        with start([program, "run", counter], alone(mpi, directory, mode)) as process:
            assert process.stdout.readline() == "started\n"
            time.sleep(moments.uniform(0, 0.02))
            process.kill()
        returned = int.from_bytes(counter.read_bytes(), "little")
        summary = report(directory)
        calls, sent, received = functions_of(summary).get("Sendrecv", (0, 0, 0))
        recorded = calls + calls_of(summary)["Comm_rank"] - 1
        # The kill may fall between the end of a call and the program's count of it.
        assert recorded in (returned, returned + 1) and calls == recorded // 2, directory
        # Any seven in a row send 21 bytes.
        assert sent == received == calls // 7 * 21 + sum((2 * call + 1) % 7 for call in range(calls % 7))
        assert summary["gaps"] == []


def test_under_gdb(mpi, tmp_path):
    settings = alone(mpi, tmp_path / "run")
    preload = f"set environment LD_PRELOAD {settings.pop('LD_PRELOAD')}"
    script = [preload, "break talk_to_self", "run", "delete", "continue"]
    command = ["gdb", "-nx", "-batch", *(word for line in script for word in ("-ex", line))]
    result = run([*command, "--args", mpi.compile("legal/threads.c"), "racing_for_handles"], env=settings)
    assert "hit Breakpoint 1" in result.stdout and "exited normally" in result.stdout
    assert traffic_of(report(tmp_path / "run")) == {(0, 0): (30000, 240000)}


@pytest.mark.parametrize("mode", MODES)
def test_valgrind_has_nothing_to_say_about_us(default_mpi, tmp_path, mode):
    program, log = default_mpi.compile("legal/random.c", relink=True), tmp_path / "valgrind.xml"
    settings = alone(default_mpi, tmp_path / "run", mode) | {"LD_PRELOAD": ""}
    command = ["valgrind", "--xml=yes", f"--xml-file={log}", "--leak-check=full", "--child-silent-after-fork=yes"]
    run([*command, program, "run", 1, 6000], env=settings, cwd=tmp_path)
    assert report(tmp_path / "run")["run"]["complete"]
    for error in ElementTree.parse(log).iter("error"):
        # MPI has reports of its own, below our wrappers. Ours have no frame of MPI's above our code.
        objects = [Path(frame.findtext("obj", "mpi")).name for frame in error.find("stack")]
        owners = [name for name in objects if not name.startswith(("vgpreload", "libc.", "libzstd"))]
        assert "rankline" not in "".join(owners[:1]), ElementTree.tostring(error, "unicode")
