"""The time outside MPI, on a program whose CPU shares, writes, allocations and imbalance are planted."""

import os

import pytest
from harness import rankline, report

MEBIBYTE = 1 << 20


def planted(mpi, folder, part, *wrapper, **settings):
    program = mpi.compile("planted.c", "-fopenmp")
    command = [*mpi.launcher(1), *wrapper, program, part]
    rankline("run", "-o", folder / "run", *command, cwd=folder, env={"RANKLINE_SAMPLE_HZ": 250} | settings)
    return report(folder / "run")


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


@pytest.mark.parametrize("mode", ["profile", "trace"])
def test_cpu_shares_and_writes(default_mpi, tmp_path, mode):
    result = planted(default_mpi, tmp_path, "cpu", RANKLINE_MODE=mode, RANKLINE_STACK_DEPTH=3)
    hot = {row["function"]: row for row in result["hotspots"]}
    assert hot["heavy"]["self_s"] == pytest.approx(0.9, rel=0.1)
    assert hot["light"]["self_s"] == pytest.approx(0.3, rel=0.1)
    assert hot["main"]["total_s"] == pytest.approx(1.2, rel=0.1)
    assert result["hot_lines"][0]["file"].endswith("planted.c")
    written = {row["path"]: row["written_bytes"] for row in result["posix_files"] if row["written_bytes"]}
    assert written == {str(tmp_path / "blocks.dat"): 8 * MEBIBYTE, str(tmp_path / "lines.txt"): 10000}
    assert result["io"]["written_bytes"] == 8 * MEBIBYTE + 10000
    assert "memory_growth" not in kinds(result)
    assert "The hottest code is heavy" in (tmp_path / "run" / "summary.txt").read_text()


def test_allocations(default_mpi, tmp_path):
    result = planted(default_mpi, tmp_path, "memory")
    (rank,) = result["ranks"]
    (usage,) = result["rank_usage"]
    assert usage["growth_bytes_per_s"] == pytest.approx(50 * MEBIBYTE, rel=0.1)
    assert 200 * MEBIBYTE < rank["peak_rss_bytes"] < 260 * MEBIBYTE
    assert rank["peak_rss_bytes"] - usage["mean_rss_bytes"] == pytest.approx(100 * MEBIBYTE, rel=0.1)
    assert "memory_growth" in kinds(result)
    # It touches 200 blocks, and sleeps after nearly each.
    assert usage["minor_faults"] >= 200 and usage["voluntary_switches"] >= 100


def test_the_note_and_the_batch_job_are_kept(default_mpi, tmp_path):
    result = planted(default_mpi, tmp_path, "cpu", RANKLINE_NOTE='a "<b>", c', SLURM_JOB_ID=4711)
    facts = {fact["name"]: fact["text"] for fact in result["facts"]}
    assert (result["run"]["note"], facts["job_id"]) == ('a "<b>", c', "4711")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("policy", ["passive", "default"])
def test_openmp_imbalance(default_mpi, tmp_path, policy):
    settings = {"OMP_NUM_THREADS": 2} | ({"OMP_WAIT_POLICY": policy} if policy == "passive" else {})
    result = planted(default_mpi, tmp_path, "threads", **settings)
    threads = result["threads"]
    assert threads["threads"] == 2 and threads["openmp"]
    assert threads["serial_s"] == pytest.approx(0.3, rel=0.1)
    assert threads["parallel_s"] == pytest.approx(0.9, rel=0.1)
    assert threads["computing_share"] == pytest.approx(2 / 3, rel=0.1)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_threads_bound_to_one_core(default_mpi, tmp_path):
    core = min(os.sched_getaffinity(0))
    result = planted(default_mpi, tmp_path, "threads", "taskset", "-c", core, OMP_NUM_THREADS=2)
    assert "binding" in kinds(result)
