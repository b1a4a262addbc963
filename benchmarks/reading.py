"""What reading a recording costs."""

import resource
import shutil
import sys

from bench import SOURCES, folder_bytes, run, table
from recording import lammps_command

EXPORT, REPORT, PRINT = "export to OTF2", "report", "otf2-print --silent"


def time_commands(bench, recording, repeats, names=None, **options):
    """Seconds and MiB for each way to read a recording. otf2-print reads what the export has just written."""
    archive, file = bench.folder / "otf2", bench.folder / "result"
    commands = {
        EXPORT: [bench.rankline, "export", recording, "-o", archive],
        PRINT: ["otf2-print", "--silent", archive / "traces.otf2"],
        "export by 2 processes": ["mpiexec.openmpi", "-n", 2, bench.rankline, "export", recording, "-o", archive],
        REPORT: [bench.rankline, "report", recording],
        "report as JSON": [bench.rankline, "report", recording, "--format", "json"],
        "the page": [bench.rankline, "report", recording, "--format", "html", "-o", file],
        "export to Perfetto": [bench.rankline, "export", recording, "--format", "perfetto", "-o", file],
        "status": [bench.rankline, "status", recording],
        "compare": [bench.rankline, "compare", recording, recording],
        "dump": [bench.rankline, "dump", recording],
    }

    def remove_archive():
        shutil.rmtree(archive, ignore_errors=True)

    results = {
        name: bench.timed(command, repeats, remove_archive if archive in command else None, **options)
        for name, command in commands.items()
        if names is None or name in names
    }
    remove_archive()
    return results


def show(title, columns):
    header = ["Command", *(f"{column}: {unit}" for column in columns for unit in ("s", "MiB"))]
    names = next(iter(columns.values()))
    table(title, header, [[name, *(value for each in columns.values() for value in each[name])] for name in names])


def readers(bench):
    jobs = {
        "LAMMPS": lambda times: lammps_command(bench, times),
        "halo": lambda times: [bench.compile("callcost.c"), "halo", bench.size(500_000 * times)],
        "irregular": lambda times: [bench.compile("callcost.c"), "irregular", bench.size(500_000 * times)],
    }
    for name, command in jobs.items():
        if not bench.wanted(name):
            continue
        columns = {}
        for times, repeats in ((1, bench.options.repeats), (10, min(2, bench.options.repeats))):
            bench.launch(bench.ours("Rankline"), command(times))
            columns[f"{bench.count_calls(bench.recording):,} calls"] = time_commands(bench, bench.recording, repeats)
        show(f"Reading {name}", columns)
        small, large = columns.values()
        for what, limit in ((EXPORT, 1), (REPORT, 0.5)):
            ratio = max(each[what][0] / each[PRINT][0] for each in (small, large))
            bench.target(f"{name}: {what}, times {PRINT}", ratio, limit)
        growth = max(large[what][1] / small[what][1] for what in small if what != PRINT)
        bench.target(f"{name}: readers' memory at ten times the calls", growth, 1.5)


def generate(bench, recording, ranks, count):
    run([bench.build / "tests" / "generate-recording", recording, "--ranks", ranks, "--calls", count])


def draw(browser, file):
    """Milliseconds from starting to load the page to having drawn its timeline, and for a zoom."""
    browser.open(file)
    browser("click", "button[title='Zoom in']")
    draws = "performance.getEntriesByName('timeline').map(({startTime, duration}) => [startTime, duration])"
    first, *_, zoom = browser("evaluate", draws)
    return float(sum(first)), float(zoom[1])


def page(bench):
    sys.path.append(str(SOURCES.parent / "tests"))
    from browser import Browser

    recording, file, browser, rows = bench.folder / "synthetic", bench.folder / "page.html", Browser(), []
    for ranks, count in ((16, bench.size(10**5)), (max(2, bench.size(1024)), bench.size(10**7))):
        generate(bench, recording, ranks, count)
        run([bench.rankline, "report", recording, "--format", "html", "-o", file])
        times = zip(*(draw(browser, file) for _ in range(bench.options.repeats)))
        rows.append([ranks, count, file.stat().st_size / 1e6, *map(min, times)])
        shutil.rmtree(recording)
    browser.close()
    table("The page in headless Chromium", ["Ranks", "Calls", "MB", "Usable after, ms", "A zoom, ms"], rows)


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


def scale(bench):
    ranks, recording, columns = max(2, bench.size(10_000)), bench.folder / "synthetic", {}
    for count in (bench.size(10**7), bench.size(10**8)):
        generate(bench, recording, ranks, count)
        column = f"{count:,} calls ({folder_bytes(recording) / 2**20:,.0f} MiB)"
        columns[column] = time_commands(
            bench, recording, 1, [EXPORT, REPORT, "the page", "status"], preexec_fn=few_files
        )
        shutil.rmtree(recording)
    show(f"A synthetic recording of {ranks:,} ranks, under `ulimit -n 256`", columns)
    small, large = columns.values()
    bench.target("At scale: memory, MiB", max(memory for _, memory in large.values()), 2e9 / 2**20)
    growth = max(large[what][1] / small[what][1] for what in small)
    bench.target("At scale: memory at ten times the calls", growth, 1.5)
    for what in (EXPORT, REPORT):
        bench.target(f"At scale: {what}, time at ten times the calls", large[what][0] / small[what][0], 10)
