"""Waits planted in real MPI runs, their causes, clocks that differ, predicted gains and the analysis's memory."""

import os
import shutil

import pytest
from harness import BUILD, RANKLINE, check_otf2, line_of, report, run

PLANTED = {
    "late_sender": ("late_sender", "MPI_Recv"),
    "wildcard_wait": ("late_sender", "MPI_Wait"),
    "persistent": ("late_sender", "MPI_Wait"),
    "polling": ("late_sender", "MPI_Test"),
    "probe": ("late_sender", "MPI_Probe"),
    "matched_probe": ("late_sender", "MPI_Mprobe"),
    "late_receiver": ("late_receiver", "MPI_Send"),
    "synchronous_wait": ("late_receiver", "MPI_Wait"),
    "barrier": ("wait_at_barrier", "MPI_Barrier"),
    "allreduce": ("wait_at_nxn", "MPI_Allreduce"),
    "nonblocking_allreduce": ("wait_at_nxn", "MPI_Wait"),
    "broadcast": ("late_broadcast", "MPI_Bcast"),
    "reduce": ("early_reduce", "MPI_Reduce"),
}
CLOCK_OFFSET_S = 100000


def plant(mpi, directory, case, ranks=2):
    """The waiting that the program measured, the time for which rank 1 had no core, and the report."""
    planted, away = map(float, mpi.record(directory, mpi.compile("waits.c"), case, ranks=ranks).stdout.split())
    return planted, away, report(directory)


@pytest.mark.parametrize("case", PLANTED)
def test_a_planted_wait_is_found_within_five_percent(mpi, tmp_path, case):
    kind, function = PLANTED[case]
    planted, away, found = plant(mpi, tmp_path / "run", case)
    # Time without a core between two polls cannot be told from work.
    least = 0.95 * planted - (away if case == "polling" else 0)
    worst = found["callsite_rank_waits"][0]
    assert (worst["rank"], worst["function"]) == (1, function)
    assert least <= worst[f"{kind}_s"] <= 1.05 * planted
    assert least <= sum(wait["time_s"] for wait in found["waits"]) <= 1.05 * planted
    matching = found["matching"]
    assert matching["unmatched_sends"] == matching["unmatched_receives"] == matching["incomplete_collectives"] == 0
    assert matching["clock_repairs"] == matching["clock_uncertainty_s"] == 0


def test_a_delay_down_a_chain_of_three_is_blamed_on_its_origin(mpi, tmp_path):
    planted, _, found = plant(mpi, tmp_path / "run", "chain", ranks=3)
    cause = found["causes"][0]
    assert (cause["kind"], cause["rank"]) == ("code", 0)
    assert (cause["line"], cause["end_line"]) == (line_of("waits.c", "before the delay"), line_of("waits.c", "pass on"))
    (origin,) = [row for row in found["rank_causes"] if row["rank"] == 0]
    # On a busy machine the middle rank adds delays of its own, so the origin's share has only a lower bound.
    assert origin["caused_waiting_s"] >= 0.9 * planted


def test_ranks_with_other_host_names_and_clocks_share_one_timeline(default_mpi, tmp_path):
    namespaces = ["unshare", "--uts", "--time", f"--monotonic={CLOCK_OFFSET_S}", "--fork"]
    if not shutil.which("unshare") or run([*namespaces, "true"], status=None).returncode:
        pytest.skip("needs the right to make UTS and time namespaces")
    program = ["env", f"LD_PRELOAD={default_mpi.library}", default_mpi.compile("waits.c"), "ping_pong"]
    renamed = ["sh", "-c", 'hostname elsewhere && exec "$@"', "sh"]
    settings = {"RANKLINE_MODE": "trace", "RANKLINE_DIR": tmp_path / "run", "RANKLINE_CLOCK": "monotonic"}
    # The program's clocks differ too, so rank 0 sees its delay only if its own is the one that is ahead.
    launch = [*default_mpi.launcher(1), *namespaces, *renamed, *program, ":", "-n", 1, *program]
    planted = float(run(launch, env=settings).stdout.split()[0]) - 3 * CLOCK_OFFSET_S

    found = report(tmp_path / "run")
    assert found["run"]["hosts"] == 2 and found["run"]["wall_s"] < 100
    assert found["matching"]["messages"] == 3 * 600 and found["matching"]["unmatched_receives"] == 0
    uncertainty = found["matching"]["clock_uncertainty_s"]
    assert 0 < uncertainty < 0.1
    (receiver,) = [row for row in found["rank_waits"] if row["rank"] == 1]
    assert receiver["late_sender_s"] >= 0.95 * planted - 3 * uncertainty
    # The checker fails an archive in which a message arrives before it leaves.
    check_otf2(tmp_path / "run")


def had_its_cores(found):
    usages = zip(found["ranks"], found["rank_usage"])
    return all(usage["user_s"] + usage["system_s"] >= 0.98 * rank["app_s"] for rank, usage in usages)


def comparable_demos(mpi, directory):
    """An uneven and an even run, each the fastest so far, once they had their cores and these were as fast."""
    program, runs = mpi.compile("../../docs/examples/halo.c"), {"uneven": [], "balanced": []}
    for attempt in range(8):
        for kind, reports in runs.items():
            mpi.record(directory / f"{kind}{attempt}", program, *[kind] * (kind == "balanced"), 600)
            reports.append(report(directory / f"{kind}{attempt}"))
        pair = [min(reports, key=lambda found: found["run"]["wall_s"]) for reports in runs.values()]
        work = [sum(rank["compute_s"] for rank in found["ranks"]) for found in pair]
        if attempt >= 2 and all(map(had_its_cores, pair)) and work[0] == pytest.approx(work[1], rel=0.02):
            return pair
    pytest.skip("the ranks did not have steady cores to themselves")


def test_the_gain_predicted_for_the_demo_is_the_gain_measured(default_mpi, tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs a core for each of two ranks")
    uneven, even = comparable_demos(default_mpi, tmp_path)
    finding = uneven["findings"][0]
    assert (finding["kind"], finding["rank"]) == ("imbalance", 0)
    assert finding["gain_s"] == pytest.approx(uneven["run"]["wall_s"] - even["run"]["wall_s"], rel=0.1)


def peak_memory(directory, pattern, calls):
    run([BUILD / "tests" / "generate-recording", directory, "--ranks", 8, "--calls", calls, "--pattern", pattern])
    command = [str(RANKLINE), "report", str(directory), "-o", str(directory / "summary")]
    # A forked child would start with this process's memory as its peak.
    return int(run(["/usr/bin/time", "-f", "%M", *command]).stderr.split()[-1])


@pytest.mark.parametrize("pattern", ["halo", "irregular"])
def test_memory_does_not_grow_with_the_length_of_the_run(tmp_path, pattern):
    assert peak_memory(tmp_path / "long", pattern, 4000000) < 1.25 * peak_memory(tmp_path / "short", pattern, 400000)
