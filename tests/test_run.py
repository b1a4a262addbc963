"""`rankline run` in its three forms: what it records, and what it passes through."""

import os
import re
import signal
import sys

import pytest
from harness import RANKLINE, rankline, report, run, start


def barriers(directory):
    """How many ranks were recorded: each makes one barrier."""
    return sum(row["calls"] for row in report(directory)["functions"] if row["name"] == "MPI_Barrier")


def form_command(form, mpi, *options):
    if form == "outside":
        return [RANKLINE, "run", *options, *mpi.launcher(2)]
    if form == "inside":
        return [*mpi.launcher(2), RANKLINE, "run", *options]
    return [RANKLINE, "run", *options, "-np", 2]


@pytest.mark.parametrize("form", ["outside", "inside", "launching"])
def test_each_form_traces_and_passes_streams_and_status(mpi, form, tmp_path):
    command = [*form_command(form, mpi, "-o", "my run"), mpi.compile("launched.c"), "echo", 7]
    result = run(command, status=7, input="hello\n", cwd=tmp_path)
    assert result.stdout == "out hello\n" and "err hello\n" in result.stderr
    assert os.listdir(tmp_path) == ["my run"]
    assert barriers(tmp_path / "my run") == 2
    assert "Barrier" in (tmp_path / "my run" / "summary.txt").read_text()
    assert rankline("dump", tmp_path / "my run").stdout.count("MPI_Barrier") == 2


def test_a_relinked_program_is_counted_once(mpi, tmp_path):
    rankline("run", "-o", tmp_path / "out", "-n", 2, mpi.compile("launched.c", relink=True))
    assert barriers(tmp_path / "out") == 2


def test_one_run_inside_another(mpi, tmp_path):
    run([*form_command("outside", mpi), RANKLINE, "run", mpi.compile("launched.c")], cwd=tmp_path)
    (recording,) = tmp_path.iterdir()
    assert recording.name.startswith("rankline-launched-2-") and barriers(recording) == 2


def test_each_job_of_a_script_gets_a_summary(default_mpi, tmp_path):
    job = [*default_mpi.launcher(1), default_mpi.compile("launched.c")]
    rankline("run", "--mpi", default_mpi.name, "-o", "out", "sh", "-c", '"$@" && "$@"', "sh", *job, cwd=tmp_path)
    assert len(list(tmp_path.glob("out*/summary.txt"))) == 2


def test_a_program_with_address_sanitizer_runs(default_mpi, tmp_path):
    program = default_mpi.compile("launched.c", "-fsanitize=address")
    rankline("run", "-o", tmp_path / "out", "-n", 1, program, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert barriers(tmp_path / "out") == 1


@pytest.mark.parametrize("wrapped", [(True, False), (False, True), (True, True)])
def test_inside_only_some_parts_of_an_mpmd_line(mpi, wrapped, tmp_path):
    first, second = ([RANKLINE, "run", "-o", "out"] * each + [mpi.compile("launched.c")] for each in wrapped)
    run([*mpi.launcher(1), *first, ":", "-n", 1, *second], cwd=tmp_path, timeout=30)
    assert os.listdir(tmp_path) == ["out"]
    assert barriers(tmp_path / "out") == sum(wrapped)


@pytest.mark.parametrize("form", ["outside", "inside"])
def test_a_plain_launch_keeps_the_handshake(mpi, form, tmp_path):
    result = run([*form_command(form, mpi), mpi.compile("launched.c"), "show", "RANKLINE_JOB"], cwd=tmp_path)
    assert result.stdout == "unset\nunset\n"


def test_a_killed_rank_still_gets_a_summary(mpi, tmp_path):
    job = [*mpi.launcher(2), mpi.compile("launched.c"), "die"]
    assert rankline("run", "-o", tmp_path / "out", *job, status=None).returncode != 0
    assert (tmp_path / "out" / "summary.txt").exists() and (tmp_path / "out" / "raw" / "launcher.log").exists()
    assert not report(tmp_path / "out")["run"]["complete"]


def test_a_job_that_is_told_to_stop_gets_a_summary(default_mpi, tmp_path):
    command = [*form_command("outside", default_mpi, "-o", tmp_path / "out"), default_mpi.compile("launched.c"), "hang"]
    with start(command) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate(timeout=60)
    assert (tmp_path / "out" / "summary.txt").exists()


COUNT_SIGNALS = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("ready", flush=True)
count = bool(signal.sigtimedwait([signal.SIGUSR1], 30))
while signal.sigtimedwait([signal.SIGUSR1], 0.5):
    count += 1
print(int(count))
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(send, tmp_path):
    with start([RANKLINE, "run", sys.executable, "-c", COUNT_SIGNALS], cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, signal.SIGUSR1)
        assert process.communicate(timeout=60)[0] == "1\n"
    assert process.returncode == 0


def test_death_by_signal_passes_both_ways(tmp_path):
    rankline("run", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM, cwd=tmp_path)
    with start([RANKLINE, "run", "sh", "-c", "echo ready; exec sleep 100"], env={"TMPDIR": tmp_path}) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        # The pipe stays open for as long as the program lives.
        assert process.communicate(timeout=30)[0] == ""


def test_a_run_without_mpi_says_so(tmp_path):
    result = rankline("run", "ls", "-A", cwd=tmp_path)
    assert result.stdout == "" and result.stderr.count("no MPI call was seen") == 1
    assert not os.listdir(tmp_path)


def test_no_mpi_records_a_plain_program(tmp_path):
    (tmp_path / "input").write_text("b\na\n")
    assert rankline("run", "--no-mpi", "--input", "input", "-o", "out", "sort", cwd=tmp_path).stdout == "a\nb\n"
    assert report(tmp_path / "out")["run"]["command"] == ["sort"]
    assert (tmp_path / "out" / "summary.txt").exists()


def test_mode_off_leaves_nothing(default_mpi, tmp_path):
    result = rankline("run", "--mode", " OFF", "-n", 1, default_mpi.compile("launched.c"), cwd=tmp_path)
    assert "rankline" not in result.stderr and not os.listdir(tmp_path)


@pytest.mark.parametrize("form", ["outside", "inside"])
def test_wrong_variables_get_one_message_each_and_a_trace(default_mpi, form, tmp_path):
    command = [*form_command(form, default_mpi, "-o", tmp_path / "out"), default_mpi.compile("launched.c")]
    errors = run(command, env={"RANKLINE_MODE": "trcae", "RANKLINE_PASUED": "1"}).stderr
    assert errors.count("trcae") == 1 and errors.count("RANKLINE_PASUED") == 1
    assert rankline("dump", tmp_path / "out").stdout.count("MPI_Barrier") == 2


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["run"], 2, "name the program"),
        (["run", "--mode", "fast", "true"], 2, "--mode: 'fast'"),
        (["run", "-n", "0", "true"], 2, "-n: '0'"),
        (["run", "-n", "2", "mpiexec", "true"], 2, "not both"),
        (["run", "-n", "9", "--nodes", "2", "--procs-per-node", "4", "true"], 2, "do not fit"),
        (["run", "--mpiargs", "$(touch x)", "true"], 2, "--mpiargs"),
        (["run", "--no-mpi", "-n", "2", "true"], 2, "would record the launcher"),
        (["run", "--input", "missing", "true"], 1, "cannot read missing"),
        (["run", "./missing"], 127, "cannot run ./missing"),
        (["reprot"], 2, "did you mean 'report'"),
        (["dump", ".", "--from", "2s", "--to", "1500ms"], 2, "later than --from"),
        (["dump", ".", "--ranks", "3-1"], 2, "--ranks: '3-1'"),
        ([], 2, "Usage"),
    ],
)
def test_wrong_usage_names_its_cause(arguments, status, cause, tmp_path):
    errors = rankline(*arguments, status=status, cwd=tmp_path).stderr
    assert cause in errors and "no MPI call" not in errors and not os.listdir(tmp_path)


def test_info_describes_the_machine_and_each_mpi(mpi):
    text = rankline("info").stdout
    version = re.search(r"\d+\.\d+\.\d+", run([mpi.tool("mpiexec"), "--version"]).stdout)[0]
    assert re.search(rf"{mpi.name} +{version}", text) and f"{mpi.library}\n" in text
    assert re.search(rf"logical cores +{os.cpu_count()}\n", text) and "clock" in text
