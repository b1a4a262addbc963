"""The tracer's own trouble never stops the job: one message, and a recording that marks what is missing."""

import os
import shlex
import shutil

import pytest
from conformance import MODES, calls_of, complaints, running
from harness import check_otf2, report, run

SOURCE = "troubled/steady.c"


def output(calls):
    return f"{calls} calls\n{2 * calls} calls\n"


def gaps(summary):
    return {gap["kind"] for gap in summary["gaps"]}


def check_totals(directory, calls):
    summary = report(directory)
    assert (calls_of(summary)["Bcast"], calls_of(summary)["Allreduce"]) == (4 * calls, 4)
    return summary


def one_complaint(errors):
    (line,) = complaints(errors)
    return line


def run_on_small_disk(mpi, folder, size, calls, mode):
    """Returns the result, having copied the recording to folder/run."""
    namespace = ["unshare", "--map-root-user", "--mount"]
    (folder / "disk").mkdir()
    mount = f"mount -t tmpfs -o size={size} none disk"
    if run([*namespace, "sh", "-c", mount], status=None, cwd=folder).returncode:
        pytest.skip("cannot mount a tmpfs")
    job = [*mpi.launcher(2), "env", f"LD_PRELOAD={mpi.library}", mpi.compile(SOURCE), "run", calls]
    script = f"{mount} && {shlex.join(map(str, job))} && cp -r disk/. ."
    settings = {"RANKLINE_MODE": mode, "RANKLINE_DIR": "disk/run", "RANKLINE_SUMMARY": "no"}
    result = run([*namespace, "sh", "-c", script], env=settings, cwd=folder)
    assert result.stdout == output(calls)
    return result


def test_the_disk_fills_during_the_run(mpi, tmp_path):
    result = run_on_small_disk(mpi, tmp_path, "6m", 1_000_000, "trace")
    assert "No space left" in one_complaint(result.stderr)
    summary = check_totals(tmp_path / "run", 1_000_000)
    assert gaps(summary) == {"write_failed"} and summary["gaps"][0]["from_s"] > 0


@pytest.mark.parametrize("mode", MODES)
def test_the_disk_is_nearly_full_at_the_start(default_mpi, tmp_path, mode):
    result = run_on_small_disk(default_mpi, tmp_path, "64k", 100_000, mode)
    assert "No space left" in one_complaint(result.stderr)
    assert gaps(check_totals(tmp_path / "run", 100_000))


@pytest.mark.parametrize("limit", [100_000, 1_500_000])
def test_a_limit_on_file_size(default_mpi, tmp_path, limit):
    # MPI's own shared memory would pass the limit.
    mpi, settings = default_mpi, {"OMPI_MCA_btl": "self,tcp", "RANKLINE_SUMMARY": "no"}
    limited = ["prlimit", f"--fsize={limit}", mpi.compile(SOURCE), "run", 1_200_000]
    result = mpi.record(tmp_path / "run", *limited, env=settings)
    assert result.stdout == output(1_200_000)
    assert "too large" in one_complaint(result.stderr)
    assert "write_failed" in gaps(check_totals(tmp_path / "run", 1_200_000))


def test_max_size(mpi, tmp_path):
    result = mpi.record(tmp_path / "run", mpi.compile(SOURCE), "run", 100_000, env={"RANKLINE_MAX_SIZE": "100 KiB"})
    assert result.stdout == output(100_000)
    assert "RANKLINE_MAX_SIZE" in one_complaint(result.stderr)
    assert gaps(check_totals(tmp_path / "run", 100_000)) == {"size_limit"}
    # Totals and definitions come on top of the trace.
    assert all(log.stat().st_size < 110 * 1024 for log in (tmp_path / "run/raw").glob("*.log"))
    assert 0 < check_otf2(tmp_path / "run", partial=True)["calls"]["MPI_Bcast"] < 400_000


@pytest.mark.parametrize("mode", MODES)
def test_the_folder_is_removed_during_the_run(mpi, tmp_path, mode):
    with running(mpi, tmp_path / "run", mpi.compile(SOURCE), "run", 50_000, "go", mode=mode) as job:
        first = job.stdout.readline()
        shutil.rmtree(tmp_path / "run")
        (tmp_path / "go").touch()
        assert first + job.stdout.read() == output(50_000)
        assert "removed" in one_complaint(job.stderr.read())
        assert job.wait(30) == 0
    assert gaps(check_totals(tmp_path / "run", 50_000)) == {"folder_removed"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("refused", ["mapping", "preallocation"])
def test_a_file_system_that_refuses(default_mpi, tmp_path, refused, mode):
    mpi = default_mpi
    mock = mpi.compile("troubled/refusing.c", "-shared", "-fPIC", "-D_GNU_SOURCE")
    command = ["env", f"LD_PRELOAD={mock} {mpi.library}", mpi.compile(SOURCE), "run", 20_000]
    # Open MPI 5 would overwrite the stand-in's mmap with its own.
    settings = {"REFUSE": refused, "OMPI_MCA_memory": "^patcher"}
    result = mpi.record(tmp_path / "run", *command, mode=mode, env=settings, cwd=tmp_path)
    assert result.stdout == output(20_000)
    summary = check_totals(tmp_path / "run", 20_000)
    if refused == "mapping":
        assert (tmp_path / "refused").exists() and one_complaint(result.stderr)
        assert gaps(summary) == {"no_mapping"}
    else:
        assert not complaints(result.stderr) and not gaps(summary)
    if mode == "trace":
        assert check_otf2(tmp_path / "run")["calls"]["MPI_Bcast"] == 80_000


def test_two_jobs_are_given_one_folder(mpi, tmp_path):
    job = (mpi, tmp_path / "run", mpi.compile(SOURCE), "run")
    with running(*job, 10) as one, running(*job, 30) as other:
        errors = one.communicate(timeout=60)[1] + other.communicate(timeout=60)[1]
    assert (one.returncode, other.returncode) == (0, 0)
    first, second = sorted(tmp_path.iterdir())
    assert second.name in one_complaint(errors)
    assert sorted(calls_of(report(folder))["Bcast"] for folder in (first, second)) == [40, 120]


def test_a_folder_that_cannot_be_made(mpi, tmp_path):
    (tmp_path / "file").touch()
    result = mpi.record(tmp_path / "file/run", mpi.compile(SOURCE), "run", 10, cwd=tmp_path)
    assert result.stdout == output(10)
    assert "file/run" in one_complaint(result.stderr)


def test_a_folder_without_write_permission(default_mpi, tmp_path):
    (tmp_path / "locked").mkdir(mode=0o555)
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*powerless, default_mpi.compile(SOURCE), "run", 10]
    result = default_mpi.record(tmp_path / "locked/run", *command, cwd=tmp_path)
    assert result.stdout == output(10)
    assert "Permission denied" in one_complaint(result.stderr)


def test_a_path_with_spaces_and_quotes(mpi, tmp_path):
    directory = tmp_path / "my runs" / "it's $(run) 100%s"
    result = mpi.record(directory, mpi.compile(SOURCE), "run", 10)
    assert result.stdout == output(10) and not complaints(result.stderr)
    assert check_totals(directory, 10)["run"]["complete"]
    assert (directory / "summary.txt").stat().st_size and (directory / "report.html").stat().st_size
