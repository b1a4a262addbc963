"""What is collected outside MPI calls: that it does no harm, and that the recorded values are the planted ones."""

import shutil

import pytest
from harness import RANKLINE, check_otf2, rankline, report, run

MIB = 1 << 20
GDB = ["gdb", "-batch", "-return-child-result", "-ex", "run", "--args"]
OLD_KERNEL = ["setarch", "--uname-2.6"]


@pytest.fixture(scope="module")
def harmless(default_mpi):
    return default_mpi.compile("collected/harmless.c")


@pytest.fixture(scope="module")
def known(default_mpi):
    return default_mpi.compile("collected/known.c", relink=True)


def record(folder, *command, options=("--no-mpi",), before=(), **more):
    """Records a command in `folder`, and returns the report."""
    run([*before, RANKLINE, "run", "--summary=no", "-o", "recording", *options, *command], cwd=folder, **more)
    return report(folder / "recording")


def own_time(result, function):
    return sum(line["self_s"] for line in result.get("hotspots", []) if line["function"] == function)


def sampled_time(result):
    return sum(line["self_s"] for line in result.get("hotspots", []))


def bytes_by_name(result):
    return {
        line["path"].rsplit("/")[-1]: (line["read_bytes"], line["written_bytes"])
        for line in result["posix_files"]
        if line["read_bytes"] or line["written_bytes"]
    }


def fact(result, name):
    return {line["name"]: line["text"] for line in result["facts"]}.get(name, "")


@pytest.mark.parametrize("depth", [1, 8])
@pytest.mark.parametrize(
    "case, seconds",
    [
        ("sleeps", 0.4),
        ("misses_the_last_ticks", 0.2),
        ("blocks_all_signals", 0.3),
        ("uses_sigprof", 0.4),
        ("resets_signals", 0.2),
        ("keeps_errno", 0.05),
        ("main_ends_first", 0.1),
    ],
)
def test_program_is_sampled_and_unharmed(harmless, tmp_path, case, seconds, depth):
    result = record(tmp_path, harmless, case, env={"RANKLINE_STACK_DEPTH": depth}, timeout=30)
    assert result["run"]["complete"]
    assert sampled_time(result) == pytest.approx(seconds, abs=0.035)


def test_old_kernel_is_sampled_without_interrupting_calls(harmless, tmp_path):
    result = record(tmp_path, harmless, "sleeps", before=OLD_KERNEL)
    if "refuses perf events" in fact(result, "sampling_trouble"):
        pytest.skip("no perf events here")
    assert sampled_time(result) == pytest.approx(0.4, rel=0.2)


def test_program_that_wants_our_signal_gets_it(harmless, tmp_path):
    result = record(tmp_path, harmless, "uses_sigurg")
    assert sampled_time(result) == pytest.approx(0.1, abs=0.03)
    assert "SIGURG" in fact(result, "sampling_trouble")


def test_children_are_left_out(harmless, tmp_path):
    result = record(tmp_path, harmless, "has_children")
    assert bytes_by_name(result) == {"data": (0, 6)}
    assert sampled_time(result) == pytest.approx(0.2, abs=0.03)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "other", "recording"]


def test_exec_records_the_last_program(known, tmp_path):
    result = record(tmp_path, "bash", "-c", f"ls >/dev/null; exec env A=1 {known} computes")
    assert result["run"]["command"] == [str(known), "computes"]
    assert [path.name for path in tmp_path.iterdir()] == ["recording"]


def test_work_in_children_is_mentioned(known, tmp_path):
    errors = rankline("run", "--no-mpi", "bash", "-c", f"{known} computes; true", cwd=tmp_path).stderr
    assert "child processes" in errors


def test_io_in_handlers_spoils_nothing(harmless, tmp_path):
    result = record(tmp_path, harmless, "writes_in_handlers", timeout=60)
    assert bytes_by_name(result) == {"data": (0, 50000)}


def test_io_under_the_loaders_lock_does_not_deadlock(harmless, tmp_path):
    assert record(tmp_path, harmless, "reads_under_loader_lock", timeout=30)["run"]["complete"]


@pytest.mark.parametrize("tool", [GDB, ["valgrind", "-q"]])
def test_under_a_debugger(default_mpi, tmp_path, tool):
    if not shutil.which(tool[0]):
        pytest.skip(f"no {tool[0]}")
    program = default_mpi.compile("collected/harmless.c", "-Wl,--no-as-needed", relink=True)
    settings = {"RANKLINE_NO_MPI": 1, "RANKLINE_SAMPLE_HZ": 200, "RANKLINE_DIR": "recording", "DEBUGINFOD_URLS": ""}
    run([*tool, program, "sleeps"], env=settings, cwd=tmp_path)
    assert report(tmp_path / "recording")["run"]["complete"]


@pytest.mark.parametrize("mode, hertz", [("trace", 100), ("profile", 5000)])
def test_threads_have_their_cpu_time(mpi, tmp_path, mode, hertz):
    program = mpi.compile("collected/known.c", relink=True)
    mpi.record(tmp_path / "recording", program, "threads", ranks=1, mode=mode, env={"RANKLINE_SAMPLE_HZ": hertz})
    result = report(tmp_path / "recording")
    assert own_time(result, "early_thread") == pytest.approx(0.3, rel=0.1)
    assert own_time(result, "inner") == pytest.approx(0.4, rel=0.1)
    assert result["rank_usage"][0]["user_s"] + result["rank_usage"][0]["system_s"] == pytest.approx(0.7, rel=0.1)


def test_threads_shorter_than_a_period_count(known, tmp_path):
    assert own_time(record(tmp_path, known, "short_threads"), "short_thread") == pytest.approx(0.4, rel=0.4)


def test_stacks(known, tmp_path):
    result = record(tmp_path, known, "computes", env={"RANKLINE_STACK_DEPTH": 8})
    inclusive = sum(line["total_s"] for line in result["call_graph"] if line["function"] == "outer")
    assert inclusive == pytest.approx(0.4, rel=0.1)


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_killed_run_keeps_samples_and_memory(known, tmp_path, mode):
    result = record(tmp_path, known, "is_killed", options=["--no-mpi", "--mode", mode], status=None)
    assert not result["run"]["complete"]
    assert own_time(result, "inner") == pytest.approx(0.4, rel=0.1)
    assert 100 * MIB < result["ranks"][0]["peak_rss_bytes"] < 130 * MIB


def test_peak_and_faults_without_sampling(default_mpi, known, tmp_path):
    default_mpi.record(tmp_path / "recording", known, "allocates", ranks=1, mode="profile")
    (usage,) = report(tmp_path / "recording")["rank_usage"]
    assert 200 * MIB < usage["peak_rss_bytes"] < 250 * MIB
    assert usage["minor_faults"] >= 200 * MIB // 65536


@pytest.mark.parametrize("flags", [(), ("-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")])
def test_file_bytes(mpi, tmp_path, flags):
    program = mpi.compile("collected/known.c", *flags, relink=True)
    mpi.record(tmp_path / "recording", program, "files", ranks=1, env={"RANKLINE_IO": 1}, cwd=tmp_path)
    result, size = report(tmp_path / "recording"), (tmp_path / "stdio").stat().st_size
    expected = {"posix": (2000, 2000), "stdio": (size, size), "never closed": (0, 5), "thread": (0, 4)}
    assert bytes_by_name(result) == expected
    assert result["io"]["written_bytes"] == sum(written for _, written in expected.values()) + 8
    check_otf2(tmp_path / "recording")


@pytest.mark.parametrize("source", ["streams.cpp", "units.f90"])
def test_file_bytes_in_other_languages(default_mpi, tmp_path, source):
    result = record(tmp_path, default_mpi.compile(f"collected/{source}"), options=["--no-mpi", "--mode", "profile"])
    size = (tmp_path / "data").stat().st_size
    assert bytes_by_name(result) == {"data": (size, size)}


def test_very_many_files(known, tmp_path):
    files = bytes_by_name(record(tmp_path, known, "many_files"))
    assert len(files) == 4097
    assert files["(further files)"] == (0, 2 * (5000 - 4096))


def test_counters_by_rank_and_region(default_mpi, known, tmp_path):
    clock = "perf::PERF_COUNT_SW_TASK_CLOCK"
    if clock not in rankline("info").stdout:
        pytest.skip("PAPI has no software events here")
    settings = {"RANKLINE_COUNTERS": f" {clock}, NO_SUCH_EVENT"}
    errors = default_mpi.record(tmp_path / "recording", known, "regions", env=settings).stderr
    assert errors.count("NO_SUCH_EVENT") == 1
    seconds = {line.get("region_path"): line["count"] / 2e9 for line in report(tmp_path / "recording")["counters"]}
    assert seconds == pytest.approx({None: 0.4, "solve": 0.3, "solve/step": 0.2}, rel=0.15)


def test_exit_without_finalize_keeps_the_peak(default_mpi, known, tmp_path):
    default_mpi.record(tmp_path / "recording", known, "exits", ranks=1, mode="profile", status=None)
    assert 100 * MIB < report(tmp_path / "recording")["ranks"][0]["peak_rss_bytes"] < 150 * MIB


def test_openmp_threads_and_serial_time(default_mpi, tmp_path):
    program = default_mpi.compile("collected/known.c", "-fopenmp", relink=True)
    record(tmp_path, program, "openmp", env={"OMP_WAIT_POLICY": "passive"})
    lines = rankline("dump", "--samples", tmp_path / "recording").stdout
    seconds = [lines.count(f"sample_{kind}\t") / 200 for kind in ["serial", "parallel", "worker"]]
    assert seconds == pytest.approx([0.6, 0.3, 0.6], abs=0.06)


def test_energy_from_a_meter_that_wraps(tmp_path):
    """The meters are files in a mount namespace of the test's own."""
    if run(["unshare", "-rm", "true"], status=None).returncode:
        pytest.skip("no user namespaces here")
    for zone, name in [("0", "package-0"), ("0:0", "core"), ("0:1", "dram")]:
        folder = tmp_path / "class" / "powercap" / f"intel-rapl:{zone}"
        folder.mkdir(parents=True)
        for file, text in [("name", name), ("energy_uj", 7000000), ("max_energy_range_uj", 9000000)]:
            (folder / file).write_text(f"{text}\n")
    before = ["unshare", "-rm", "sh", "-c", 'mount --bind class /sys/class && exec "$@"', "sh"]
    script = "for meter in class/powercap/*/energy_uj; do echo 1000000 >$meter; done"
    assert record(tmp_path, "bash", "-c", script, before=before)["energy"]["joules"] == pytest.approx(2 * 3)
