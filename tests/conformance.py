"""Runs a legal MPI program and compares its recording with answers that are known by construction."""

import contextlib
import functools
import os
import re
import signal
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from harness import TESTS, check_otf2, report, run, start

MODES = ("profile", "trace")
NO_SUCH_CASE = 77
SOME = object()  # a count of polls, which no program can know beforehand


@dataclass
class Expected:
    """Sums over ranks. Functions are named without `MPI_`; those that are not named may be anything."""

    functions: dict = field(default_factory=dict)  # name: calls, or (calls, sent bytes, received bytes)
    traffic: dict = field(default_factory=dict)  # (from, to): (messages, bytes)
    records: dict = field(default_factory=dict)  # OTF2 record: count
    ranks: int = 2
    misuse: frozenset = frozenset()
    partial: bool = False  # OTF2 may have messages with one side only


def functions_of(summary):
    return {
        row["name"].removeprefix("MPI_"): (row["calls"], row.get("sent_bytes", 0), row.get("received_bytes", 0))
        for row in summary["functions"]
        if row["name"].startswith("MPI_")
    }


def calls_of(summary):
    return {name: figures[0] for name, figures in functions_of(summary).items()}


def traffic_of(summary):
    return {(row["from"], row["to"]): (row["messages"], row["bytes"]) for row in summary["traffic"]}


def sites_of(summary, function):
    return [site for site in summary["callsites"] if site["function"] == function]


def place_of(site):
    return Path(site["file"]).name, site["line"]


def archive_traffic(archive):
    return {tuple(map(int, pair.split(">"))): tuple(figures) for pair, figures in archive["traffic"].items()}


def check_summary(summary, expected):
    assert summary["run"]["complete"] and summary["run"]["ranks"] == expected.ranks
    assert summary["unfinished"] == []
    found, wanted = functions_of(summary), {}
    for name, figures in expected.functions.items():
        calls, *moved = figures if isinstance(figures, tuple) else (figures, 0, 0)
        wanted[name] = (found[name][0] if calls is SOME else calls, *moved)
    assert {name: found.get(name, (0, 0, 0)) for name in wanted} == wanted
    assert traffic_of(summary) == expected.traffic
    assert {finding["kind"] for finding in summary["misuse"]} == set(expected.misuse), summary["misuse"]


def check_archive(directory, summary, expected):
    archive = check_otf2(directory, partial=expected.partial)
    assert archive["ranks"] == expected.ranks
    assert archive_traffic(archive) == expected.traffic
    assert {name: archive["records"].get(name, 0) for name in expected.records} == expected.records
    assert expected.partial or archive["open_requests"] == 0
    for row in summary["functions"]:
        # A run of failed polls is one visit in OTF2, and a call that has a callback may be several.
        if row["name"].removeprefix("MPI_") in expected.functions and not row.get("failed_polls"):
            assert archive["calls"].get(row["name"]) == row["calls"], row["name"]
    return archive


def record_case(mpi, directory, program, *arguments, **options):
    """Records a case, or skips the test if the MPI lacks what the case needs."""
    result = mpi.record(directory, program, *arguments, status=None, cwd=Path(directory).parent, **options)
    if result.returncode == NO_SUCH_CASE:
        pytest.skip(f"{mpi.name} does not declare these functions")
    assert result.returncode == 0, result.stdout + result.stderr
    assert not complaints(result.stderr)
    return result


def check(mpi, folder, source, arguments, expected, flags=()):
    """Checks both modes and the archive. Returns the trace's summary and what the archive holds."""
    program = mpi.compile(source, *flags)
    text = ((TESTS / "programs" / source).read_text() + (TESTS / "programs" / "cases.h").read_text()).lower()
    for mode in MODES:
        record_case(mpi, folder / mode, program, *arguments.split(), ranks=expected.ranks, mode=mode)
        summary = report(folder / mode)
        check_summary(summary, expected)
        strangers = [name for name in calls_of(summary) if re.sub("(_init)?(_c)?$", "", name.lower()) not in text]
        assert not strangers, "calls that the program does not make"
    return summary, check_archive(folder / "trace", summary, expected)


def skip_if_it_fails_bare(mpi, ranks, program, *arguments):
    if run([*mpi.launcher(ranks), program, *arguments], status=None).returncode:
        pytest.skip(f"this fails under {mpi.name} without the tracer, too")


def complaints(errors):
    """The tracer's messages, other than the one that says where the recording is."""
    lines = [line for line in errors.splitlines() if line.lower().startswith("rankline")]
    return [line for line in lines if "summary.txt" not in line]


@functools.cache
def mpi_version(mpi):
    """The launcher's own version, as a tuple."""
    banner = run([mpi.tool("mpiexec"), "--version"]).stdout
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", banner).groups()))


def alone(mpi, directory, mode="trace"):
    """The environment in which a program records itself as one rank, with no launcher."""
    return {
        "LD_PRELOAD": mpi.library,
        "RANKLINE_MODE": mode,
        "RANKLINE_DIR": directory,
        "OMPI_MCA_ess_singleton_isolated": "1",
    }


def descendants(process_id):
    found = []
    for listing in Path(f"/proc/{process_id}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found += [child, *descendants(child)]
    return found


def is_alive(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def kill_job(process):
    """Ends a launcher and all that it started with SIGKILL, as a batch system does."""
    if process.poll() is not None:
        return
    doomed = [process.pid, *descendants(process.pid)]
    for process_id in doomed:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process_id, signal.SIGKILL)
    process.wait()
    wait_until(lambda: not any(map(is_alive, doomed)))


def wait_until(condition, seconds=30):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


@contextlib.contextmanager
def running(mpi, directory, program, *arguments, ranks=2, mode="trace", prefix=()):
    """Starts a recorded job, and kills what is left of it afterwards."""
    command = [*mpi.launcher(ranks), *prefix, "env", f"LD_PRELOAD={mpi.library}", program, *arguments]
    settings = {"RANKLINE_MODE": mode, "RANKLINE_DIR": directory}
    with start(command, settings, cwd=Path(directory).parent) as process:
        watchdog = threading.Timer(120, kill_job, [process])  # ends a read that would never return
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            kill_job(process)
