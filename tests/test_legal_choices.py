"""What users choose to record: regions, filters, MPI_Pcontrol and stack depth."""

import pytest
from conformance import (
    MODES,
    Expected,
    calls_of,
    check_archive,
    check_summary,
    functions_of,
    record_case,
    sites_of,
    traffic_of,
)
from harness import check_otf2, report, run


def rounds(count):
    return Expected(
        {"Irecv": (2 * count, 0, 16 * count), "Send": (2 * count, 16 * count, 0)}
        | dict.fromkeys(["Wait", "Barrier"], 2 * count),
        dict.fromkeys([(0, 1), (1, 0)], (count, 8 * count)),
    )


def run_script(mpi, directory, script, **options):
    record_case(mpi, directory, mpi.compile("legal/control.c"), "script", *script.split(), **options)
    return report(directory)


def run_relinked(mpi, directory, source, *arguments, mode="trace"):
    settings = {"RANKLINE_MODE": mode, "RANKLINE_DIR": directory}
    return run([*mpi.launcher(2), mpi.compile(source, relink=True), *arguments], env=settings)


def region_tree(summary):
    names = {region["region"]: region["name"] for region in summary["regions"]}
    return {(names.get(region.get("parent")), region["name"]): region["calls"] for region in summary["regions"]}


def test_names_past_the_limit_share_a_region_and_take_no_memory(default_mpi, tmp_path):
    peaks = []
    for count in (100_000, 1_000_000):
        directory = tmp_path / str(count)
        run_relinked(default_mpi, directory, "legal/phases.c", "names_from_a_counter", count, mode="profile")
        summary = report(directory)
        assert region_tree(summary)[None, "(further names)"] == 2 * (count - 50_000)
        peaks.append(summary["ranks"][0]["peak_rss_bytes"])
    assert peaks[1] < peaks[0] + 2**23


@pytest.mark.parametrize("mode", MODES)
def test_regions_nest_and_know_their_mpi_time(mpi, tmp_path, mode):
    run_relinked(mpi, tmp_path / "run", "legal/phases.c", "nested", mode=mode)
    summary = report(tmp_path / "run")
    assert region_tree(summary) == {(None, "solve"): 2, ("solve", "step"): 6, (None, "output"): 2}
    regions = {region["name"]: region for region in summary["regions"]}
    (barrier,) = sites_of(summary, "MPI_Barrier")
    assert regions["solve"]["mpi_s"] == pytest.approx(barrier["time_s"], rel=0.01)
    assert regions["step"]["time_s"] - regions["step"]["mpi_s"] >= 0.06
    assert regions["output"]["mpi_s"] == 0
    assert "solve" in (tmp_path / "run/summary.txt").read_text()
    if mode == "trace":
        calls = check_otf2(tmp_path / "run")["calls"]
        assert (calls["solve"], calls["step"], calls["output"]) == (2, 6, 2)


def test_regions_from_fortran(mpi, tmp_path):
    run_relinked(mpi, tmp_path / "run", "legal/phases.f90")
    assert region_tree(report(tmp_path / "run")) == {(None, "solve"): 2, ("solve", "step"): 6}
    assert check_otf2(tmp_path / "run")["calls"]["step"] == 6


def test_unbalanced_regions_harm_nothing(default_mpi, tmp_path):
    run_relinked(default_mpi, tmp_path / "run", "legal/phases.c", "unbalanced")
    check_summary(report(tmp_path / "run"), Expected({"Barrier": 2}))
    assert check_otf2(tmp_path / "run")["calls"]["outer"] == 2


def test_mode_off_leaves_nothing(mpi, tmp_path):
    assert run_relinked(mpi, tmp_path / "run", "legal/phases.c", "nested", mode="off").stderr == ""
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("excluded", ["MPI_Comm_size, mpi_barrier", "MPI_Send", "MPI_Wait", "MPI_Irecv"])
def test_excluded_functions_keep_exact_totals(mpi, tmp_path, excluded):
    summary = run_script(mpi, tmp_path / "run", "50", env={"RANKLINE_EXCLUDE": excluded})
    check_summary(summary, rounds(50))
    assert calls_of(summary)["Comm_size"] == 102
    calls = check_otf2(tmp_path / "run", partial=True)["calls"]
    for name in ("MPI_Comm_size", "MPI_Barrier", "MPI_Send", "MPI_Wait", "MPI_Irecv"):
        assert (name in calls) == (name.lower() not in excluded.lower()), name


def test_untraced_ranks_keep_exact_totals(mpi, tmp_path):
    check_summary(run_script(mpi, tmp_path / "run", "50", env={"RANKLINE_TRACE_RANKS": "1"}), rounds(50))
    assert check_otf2(tmp_path / "run", partial=True)["calls"]["MPI_Send"] == 50


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "script, settings, recorded",
    [("1 p0 2 p1 4 p0 p0 8 p1 p1 16", {}, 21), ("1 p1 2 p0 4", {"RANKLINE_PAUSED": "yes"}, 2), ("1 p2 2 p7 4", {}, 6)],
    ids=["pause", "paused_at_first", "reset"],
)
def test_pcontrol(mpi, tmp_path, mode, script, settings, recorded):
    summary = run_script(mpi, tmp_path / "run", script, mode=mode, env=settings)
    check_summary(summary, rounds(recorded))
    if mode == "trace" and "p2" not in script:
        check_archive(tmp_path / "run", summary, rounds(recorded))


def test_pcontrol_writes_reports_so_far(mpi, tmp_path):
    check_summary(run_script(mpi, tmp_path / "run", "3 p3 4 p4 5", mode="profile"), rounds(12))
    verbose, concise = (path.read_text() for path in sorted((tmp_path / "run").glob("summary-*.txt")))
    assert "@--- MPI Time" in verbose and "@--- Task Time Statistics" in concise


@pytest.mark.parametrize("mode", MODES)
def test_handles_outlive_a_pause(mpi, tmp_path, mode):
    record_case(mpi, tmp_path / "run", mpi.compile("legal/control.c"), "across_a_pause", mode=mode)
    summary = report(tmp_path / "run")
    assert traffic_of(summary) == {(0, 1): (1, 12)}
    assert functions_of(summary)["Recv"] == (1, 0, 12)
    assert summary["misuse"] == []
    if mode == "trace":
        assert check_otf2(tmp_path / "run", partial=True)["traffic"] == {"0>1": [1, 12]}


@pytest.mark.parametrize("mode", MODES)
def test_stack_depth_tells_paths_apart(mpi, tmp_path, mode):
    program = mpi.compile("legal/addresses.c")
    record_case(mpi, tmp_path / "run", program, "two_paths", mode=mode, env={"RANKLINE_STACK_DEPTH": 3})
    summary = report(tmp_path / "run")
    paths = [
        ([frame["caller"] for frame in summary["callsite_stacks"] if frame["site"] == site["site"]], site["calls"])
        for site in sites_of(summary, "MPI_Barrier")
    ]
    assert {site["caller"] for site in sites_of(summary, "MPI_Barrier")} == {"inner"}
    second = (["second_path", "two_paths"], 2)
    assert sorted(paths) == [(["first_path", "two_paths"], 6), second, second]
