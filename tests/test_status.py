"""`rankline status` on live and dead jobs, and the findings on misuse."""

import json
import re
import time

import pytest
from conformance import MODES, kill_job, place_of, running, wait_until
from harness import RANKLINE, line_of, rankline, report, run, start

SOURCE = "troubled/hangs.c"


def status(directory):
    return json.loads(rankline("status", directory, "--format", "json").stdout)


def causes(view):
    return [diagnosis["cause"] for diagnosis in view["diagnoses"]]


def waits(view):
    return {call["rank"]: call["waits_for"] for call in view["unfinished"]}


def await_hang(job, directory, ranks, waiting):
    """Returns once `waiting` ranks have been in one call for longer than a healthy job could explain."""
    for _ in range(ranks):
        assert job.stdout.read(len("ready\n"))
    wait_until(lambda: sum(call["duration_s"] > 1 for call in status(directory)["unfinished"]) == waiting)


def live_and_dead(mpi, directory, case, mode, ranks=2):
    with running(mpi, directory, mpi.compile(SOURCE), case, ranks=ranks, mode=mode) as job:
        await_hang(job, directory, ranks, ranks)
        live = status(directory), rankline("status", directory).stdout
        kill_job(job)
    dead = status(directory), rankline("status", directory).stdout
    assert [[ending["ending"] for ending in view["endings"]] for view, _ in (live, dead)] == [["running"], ["killed"]]
    return live, dead


def at(marker):
    return f"hangs.c:{line_of(SOURCE, marker)}"


@pytest.mark.parametrize("mode", MODES)
def test_a_ring_of_receives_is_a_deadlock(mpi, tmp_path, mode):
    for view, text in live_and_dead(mpi, tmp_path / "run", "ring_of_receives", mode, ranks=3):
        assert waits(view) == {0: [1], 1: [2], 2: [0]} and causes(view) == ["deadlock"]
        assert "Deadlock: rank 0" in text and "ranks 0-2: MPI_Recv at " + at("the ring's receive") in text


@pytest.mark.parametrize("mode", MODES)
def test_large_sends_head_to_head(default_mpi, tmp_path, mode):
    for view, text in live_and_dead(default_mpi, tmp_path / "run", "large_sends", mode):
        assert waits(view) == {0: [1], 1: [0]} and causes(view) == ["deadlock"]
        assert at("the large send") in text


@pytest.mark.parametrize("mode", MODES)
def test_a_tag_that_no_send_has(mpi, tmp_path, mode):
    for view, text in live_and_dead(mpi, tmp_path / "run", "wrong_tag", mode):
        assert waits(view)[1] == [0] and "tag 18" in text
        if mode == "trace":
            assert causes(view) == ["deadlock", "wrong_tag"]
            assert f"has tag 17 (MPI_Send at {at('with the wrong tag')})" in text
        else:
            assert "unreceived_message" in causes(view)


@pytest.mark.parametrize("mode", MODES)
def test_requests_with_crossed_tags(mpi, tmp_path, mode):
    (view, _), _ = live_and_dead(mpi, tmp_path / "run", "crossed_requests", mode)
    assert waits(view) == {0: [1], 1: [0]} and causes(view) == ["deadlock", "wrong_tag"]


def test_polling_in_a_circle(default_mpi, tmp_path):
    for view, text in live_and_dead(default_mpi, tmp_path / "run", "polls_for_ever", "trace"):
        assert waits(view) == {0: [1], 1: [0]} and causes(view) == ["polling_circle", "wrong_tag"]
        assert f"ranks 0-1: polling with MPI_Test at {at('the poll')}" in text


@pytest.mark.parametrize("mode", MODES)
def test_different_collectives(default_mpi, tmp_path, mode):
    for view, text in live_and_dead(default_mpi, tmp_path / "run", "wrong_collective", mode):
        assert causes(view) == ["wrong_collective"]
        assert re.search("rank 0 is in MPI_Barrier .* rank 1 is in MPI_Bcast", text)


@pytest.mark.parametrize("mode", MODES)
def test_collectives_crossed_on_two_communicators(default_mpi, tmp_path, mode):
    for view, _ in live_and_dead(default_mpi, tmp_path / "run", "crossed_collectives", mode):
        assert waits(view) == {0: [1], 1: [0]} and causes(view)[0] == "deadlock"


def finish(job, directory):
    (directory.parent / "go").touch()
    assert job.wait(30) == 0
    assert "ended cleanly" in rankline("status", directory).stdout
    assert report(directory)["run"]["complete"]


@pytest.mark.parametrize("mode", MODES)
def test_a_late_rank_is_named_and_not_disturbed(mpi, tmp_path, mode):
    with running(mpi, tmp_path / "run", mpi.compile(SOURCE), "late_for_a_collective", ranks=3, mode=mode) as job:
        await_hang(job, tmp_path / "run", 3, 2)
        view, text = status(tmp_path / "run"), rankline("status", tmp_path / "run").stdout
        assert waits(view) == {0: [1], 2: [1]} and causes(view) == ["missing_rank"]
        assert re.search(rf"^ranks 0,2: MPI_Allreduce at {at('the reduction')} for [\d.]+ s$", text, re.M)
        assert f"rank 1: outside MPI since {at('last call in common')}" in text
        assert "deadlock" not in text.lower()
        finish(job, tmp_path / "run")


def test_file_access_does_not_end_a_stay_outside_mpi(default_mpi, tmp_path):
    # The late rank looks for its file all the time, and `rankline run` records that.
    command = [RANKLINE, "run", "-o", tmp_path / "run", *default_mpi.launcher(3), default_mpi.compile(SOURCE)]
    with start([*command, "late_for_a_collective"], cwd=tmp_path) as job:
        try:
            await_hang(job, tmp_path / "run", 3, 2)
            (late,) = status(tmp_path / "run")["outside_mpi"]
        finally:
            (tmp_path / "go").touch()
            job.communicate(timeout=60)
    assert late["last_function"] == "MPI_Barrier" and late["duration_s"] > 0.9


@pytest.mark.parametrize("mode", MODES)
def test_a_request_that_is_already_met_makes_no_cycle(default_mpi, tmp_path, mode):
    with running(default_mpi, tmp_path / "run", default_mpi.compile(SOURCE), "slow_sender", ranks=3, mode=mode) as job:
        await_hang(job, tmp_path / "run", 3, 2)
        assert "deadlock" not in rankline("status", tmp_path / "run").stdout.lower()
        # Without tags, rank 1's message may or may not be the one that rank 0 wants.
        assert waits(status(tmp_path / "run"))[0] == ([2] if mode == "trace" else [1, 2])
        finish(job, tmp_path / "run")


@pytest.mark.parametrize("mode", MODES)
def test_a_busy_job_is_never_deadlocked(default_mpi, tmp_path, mode):
    with running(default_mpi, tmp_path / "run", default_mpi.compile(SOURCE), "busy", mode=mode) as job:
        job.stdout.read(2 * len("ready\n"))
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            view = status(tmp_path / "run")
            assert causes(view) == [] and view["gaps"] == []
        kill_job(job)
    assert "deadlock" not in causes(status(tmp_path / "run"))


def test_a_view_from_another_host_says_how_old_it_is(default_mpi, tmp_path):
    # Another PID namespace cannot see the ranks, just as another host cannot.
    elsewhere = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if run([*elsewhere, "true"], status=None).returncode:
        pytest.skip("no namespaces")
    with running(default_mpi, tmp_path / "run", default_mpi.compile(SOURCE), "ring_of_receives") as job:
        await_hang(job, tmp_path / "run", 2, 2)
        text = " ".join(run([*elsewhere, RANKLINE, "status", tmp_path / "run"]).stdout.split())
    assert re.search(r"Read from another host: the latest activity seen of ranks 0-1 is [\d.]+ s old", text)
    assert "deadlock" in text and "if still running" in text


def test_status_of_something_else(tmp_path):
    assert "recording" in rankline("status", tmp_path, status=1).stderr
    rankline("status", status=2)


@pytest.mark.parametrize("mode", MODES)
def test_misuse_is_named_with_its_line(mpi, tmp_path, mode):
    source = "troubled/misuse.c"
    mpi.record(tmp_path / "run", mpi.compile(source), "everything", mode=mode, cwd=tmp_path)
    expected = [
        ("call_failed", "the failure", 2, "0-1"),
        ("message_not_received", "the lost message", 1, "0"),
        ("request_not_completed", "the request", 1, "1"),
        ("communicator_not_freed", "the communicators", 6, "0-1"),
        ("datatype_not_freed", "the datatype", 2, "0-1"),
        ("window_not_freed", "the window", 2, "0-1"),
        ("file_not_closed", "the file", 2, "0-1"),
    ]
    findings = report(tmp_path / "run")["misuse"]
    assert [(found["kind"], place_of(found), found["count"], found["ranks"]) for found in findings] == [
        (kind, ("misuse.c", line_of(source, f"/* {mark} */")), count, ranks) for kind, mark, count, ranks in expected
    ]
    summary = (tmp_path / "run/summary.txt").read_text()
    assert all(found["text"] in summary for found in findings)
