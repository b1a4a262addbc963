"""Threads, calls at odd times, other processes, and code that is hard to name."""

import re

import pytest
from conformance import (
    MODES,
    Expected,
    alone,
    calls_of,
    check,
    check_archive,
    check_summary,
    complaints,
    place_of,
    record_case,
    sites_of,
    traffic_of,
)
from harness import MPIS, Mpi, check_otf2, line_of, rankline, report, run

# With the number of threads that call MPI, over all ranks.
THREADS = {
    "side_by_side": (8, Expected({"Isend": (600, 4800, 0), "Irecv": (600, 0, 4800)}, {(0, 1): (600, 4800)})),
    "racing_for_handles": (
        4,
        Expected({"Isend": (30000, 240000, 0), "Irecv": (30000, 0, 240000)}, {(0, 0): (30000, 240000)}, ranks=1),
    ),
    "completed_elsewhere": (6, Expected({"Wait": 400, "Irecv": (200, 0, 1600)}, {(0, 1): (200, 1600)})),
    "communicators_at_once": (6, Expected({"Comm_dup": 24, "Comm_free": 24}, {(0, 1): (10, 60)})),
}


@pytest.mark.parametrize("case", THREADS)
def test_threads(mpi, tmp_path, case):
    threads, expected = THREADS[case]
    _, archive = check(mpi, tmp_path, "legal/threads.c", case, expected)
    assert archive["locations"] == threads


def test_each_thread_completes_its_own_requests(mpi, tmp_path):
    run([mpi.compile("legal/threads.c"), "racing_for_handles"], env=alone(mpi, tmp_path / "run"))
    rankline("export", tmp_path / "run")
    events = run(["otf2-print", tmp_path / "run/otf2/traces.otf2"]).stdout
    # Each thread has a tag of its own.
    sent = set(re.findall(r"^MPI_ISEND +(\d+) .*Tag: (\d+)", events, re.M))
    received = set(re.findall(r"^MPI_IRECV +(\d+) .*Tag: (\d+)", events, re.M))
    assert sent == received and len(sent) == 3


@pytest.mark.parametrize("mode", MODES)
def test_short_lived_threads_take_bounded_memory(mpi, tmp_path, mode):
    peaks = []
    for threads in (20, 4000):
        directory = tmp_path / str(threads)
        run([mpi.compile("legal/threads.c"), "short_lived", threads], env=alone(mpi, directory, mode))
        summary = report(directory)
        moved = 4 * threads
        expected = Expected({"Sendrecv": (threads, moved, moved)}, {(0, 0): (threads, moved)}, ranks=1)
        check_summary(summary, expected)
        peaks.append(summary["ranks"][0]["peak_rss_bytes"])
        if mode == "trace" and threads == 20:
            check_archive(directory, summary, expected)
    assert peaks[1] < peaks[0] + 2**23


def exchanges(count, **functions):
    figures = (2 * count, 8 * count, 8 * count)
    return Expected({"Sendrecv_replace": figures} | functions, dict.fromkeys([(0, 1), (1, 0)], (count, 4 * count)))


LIFETIMES = {
    "callback_in_finalize": exchanges(1, Barrier=2, Comm_free=2),
    "callback_in_free": exchanges(1, Barrier=2, Finalize=2),
    "finalize_in_destructor": exchanges(2, Finalize=2),
    "finalize_at_exit": exchanges(2, Finalize=2),
    "before_and_after": exchanges(2, Finalize=2),
    "children": exchanges(2, Init=2, Finalize=2),
    "errno_is_kept": exchanges(2, Comm_rank=400002),
}


@pytest.mark.parametrize("case", LIFETIMES)
def test_lifetimes(mpi, tmp_path, case):
    summary, _ = check(mpi, tmp_path, "legal/lifetime.c", case, LIFETIMES[case])
    assert calls_of(summary)["Finalize"] == 2
    assert sorted(path.name for path in tmp_path.iterdir() if not path.name.startswith("tmp")) == list(MODES)
    assert all((tmp_path / mode / "summary.txt").stat().st_size for mode in MODES)


@pytest.mark.parametrize("mode", MODES)
def test_no_finalize_loses_nothing(mpi, tmp_path, mode):
    mpi.record(tmp_path / "run", mpi.compile("legal/lifetime.c"), "no_finalize", mode=mode, status=None)
    summary = report(tmp_path / "run")
    assert traffic_of(summary) == exchanges(2).traffic
    assert "exited" in {ending["ending"] for ending in summary["endings"]}
    if mode == "trace":
        assert check_otf2(tmp_path / "run")["calls"]["MPI_Sendrecv_replace"] == 4


def test_ranks_that_never_talk_write_one_summary(mpi, tmp_path):
    result = record_case(mpi, tmp_path / "run", mpi.compile("legal/lifetime.c"), "children", env={"RANKLINE_JOB": "7"})
    assert result.stderr.count("summary.txt") == 1
    check_summary(report(tmp_path / "run"), exchanges(2))


def test_a_relative_folder_outlives_chdir(mpi, tmp_path):
    mpi.record("run", mpi.compile("legal/lifetime.c"), "changes_folder", cwd=tmp_path)
    check_summary(report(tmp_path / "run"), exchanges(2))
    assert (tmp_path / "run/summary.txt").exists()


def test_preloading_into_the_shell_and_the_launcher(mpi, tmp_path):
    job = " ".join(map(str, [*mpi.launcher(2), mpi.compile("legal/lifetime.c"), "children"]))
    result = run(["sh", "-c", f"ls -d / && {job} && exit 6"], env=alone(mpi, tmp_path / "run"), status=6, cwd=tmp_path)
    assert result.stdout == "/\n" and not complaints(result.stderr)
    check_summary(report(tmp_path / "run"), exchanges(2))
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_run_with_no_mpi_call_says_so(mpi, tmp_path):
    result = rankline("run", "-o", tmp_path / "run", *mpi.launcher(1), mpi.compile("legal/lifetime.c"), "no_mpi_call")
    assert result.stdout == "nothing to do\n"
    assert "no mpi call" in result.stderr.lower()


def plugin(mpi, *flags):
    return mpi.compile("legal/plugin.c", "-shared", "-fPIC", "-fno-toplevel-reorder", *flags)


def test_mpi_opened_with_dlopen(mpi, tmp_path):
    loader = mpi.compile("legal/loader.c", "-Wl,--as-needed")
    assert "libmpi" not in run(["ldd", loader]).stdout
    record_case(mpi, tmp_path / "run", loader, plugin(mpi))
    check_summary(report(tmp_path / "run"), Expected({"Init": 2, "Barrier": 2}))


@pytest.mark.skipif(len(MPIS) < 2, reason="needs two MPIs")
@pytest.mark.parametrize("source, arguments", [("legal/lifetime.c", ["children"]), ("legal/twin.F90", [])])
def test_the_wrong_library_gives_a_message_and_an_untraced_run(mpi, tmp_path, source, arguments):
    other = Mpi(next(name for name in MPIS if name != mpi.name))
    command = [*mpi.launcher(2), "env", f"LD_PRELOAD={other.library}", mpi.compile(source, "-DBINDING_F08")]
    result = run(command + arguments, env={"RANKLINE_DIR": tmp_path / "run"}, cwd=tmp_path)
    assert any("MPICH" in line.upper() for line in complaints(result.stderr))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("placement", ["-pie", "-no-pie"])
def test_an_inlined_caller_is_one_site_on_all_ranks(default_mpi, tmp_path, mode, placement):
    program = default_mpi.compile("legal/addresses.c", "-O2", placement)
    record_case(default_mpi, tmp_path / "run", program, "inlined", mode=mode)
    (site,) = sites_of(report(tmp_path / "run"), "MPI_Barrier")
    assert (site["caller"], site["calls"]) == ("inlined_caller", 4)
    assert place_of(site) == ("addresses.c", line_of("legal/addresses.c", "the inlined call"))


@pytest.mark.parametrize("mode", MODES)
def test_plugins_at_one_address_stay_apart(mpi, tmp_path, mode):
    first, second = plugin(mpi), plugin(mpi, "-DSECOND")
    program = mpi.compile("legal/addresses.c")
    record_case(mpi, tmp_path / "run", program, "plugins", first, second, first, mode=mode)
    sites = sites_of(report(tmp_path / "run"), "MPI_Barrier")
    assert sorted((site["caller"], site["calls"]) for site in sites) == [("first_worker", 4), ("other_worker", 2)]
    assert {place_of(site) for site in sites} == {("plugin.c", line_of("legal/plugin.c", "the plugin's call"))}


def test_thousands_of_sites_each_keep_their_calls(default_mpi, tmp_path):
    """There are more of them than a thread's cache has places."""
    lines = range(4, 4100)
    barriers = "".join(f"for (int n = 0; n <= {line % 3}; n++) MPI_Barrier(MPI_COMM_SELF);\n" for line in lines)
    source = tmp_path / "sites.c"
    source.write_text(
        "#include <mpi.h>\nint main(void) { MPI_Init(0, 0);\n"
        f"for (int round = 0; round < 2; round++) {{\n{barriers}}} return MPI_Finalize(); }}\n"
    )
    record_case(default_mpi, tmp_path / "run", default_mpi.compile(source, "-O0"), ranks=1)
    calls = {site["line"]: site["calls"] for site in sites_of(report(tmp_path / "run"), "MPI_Barrier")}
    assert calls == {line: 2 * (line % 3 + 1) for line in lines}


def test_stripped_code_gets_no_neighbours_name(default_mpi, tmp_path):
    program = default_mpi.compile("legal/addresses.c")
    record_case(default_mpi, tmp_path / "run", program, "plugins", plugin(default_mpi, "-s"))
    (site,) = sites_of(report(tmp_path / "run"), "MPI_Barrier")
    assert re.fullmatch(r"plugin\+0x[0-9a-f]+", site["caller"]) and site["calls"] == 2
    assert not site.get("line")
