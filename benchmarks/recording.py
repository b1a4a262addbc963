"""What recording costs the application."""

import math
import statistics

from bench import BARE, SOURCES, folder_bytes, preloaded, run, table

PATTERNS = ["allreduce", "halo", "irregular", "polling", "pingpong"]
TRACE = "Rankline, trace"


def added(figures, name, key="ns_per_call"):
    return figures[name][key] - figures[BARE.name][key]


def mean_cost(costs):
    """The geometric mean. There is none if noise has made a cost negative."""
    return statistics.geometric_mean(costs) if all(cost > 0 for cost in costs) else math.nan


def calls(bench):
    floor = preloaded("floor", bench.compile("floor.c", "-shared", "-fPIC"))
    others = [
        bench.ours_with_everything(),
        bench.ours("Rankline, profile", "RANKLINE_MODE=profile"),
        bench.ours("Rankline, off", "RANKLINE_MODE=off"),
        bench.ours("Rankline, paused", "RANKLINE_PAUSED=yes"),
        bench.ours("Rankline, stack depth 8", "RANKLINE_STACK_DEPTH=8"),
        *bench.peers(),
    ]
    tools = [floor, bench.ours(TRACE), *(tool for tool in others if bench.wanted(tool.name))]
    runs = [
        bench.best([BARE, *tools], [bench.compile("callcost.c"), pattern, bench.size(10**6)]) for pattern in PATTERNS
    ]
    costs = {tool.name: [added(figures, tool.name) for figures in runs] for tool in tools}
    mean = {name: mean_cost(each) for name, each in costs.items()}
    rows = [[name, *each, mean[name], mean[name] / mean["floor"]] for name, each in costs.items()]
    rows.insert(0, ["(the bare call)", *(figures[BARE.name]["ns_per_call"] for figures in runs), None, None])
    table("Added nanoseconds per call", ["Tool", *PATTERNS, "geometric mean", "x floor"], rows)

    bench.target("Trace mode, times the floor", mean[TRACE] / mean["floor"], 2)
    if "IPM" in costs:
        bench.target("Trace mode, times IPM", mean[TRACE] / mean["IPM"], 0.5)
        ratios = [ours / theirs for ours, theirs in zip(costs[TRACE], costs["IPM"])]
        worst = max(ratios) if min(ratios) > 0 else math.nan
        bench.target("Worst pattern, times IPM", worst, 1)
    if "Rankline, profile" in costs:
        bench.target("Profile mode, times trace mode", mean["Rankline, profile"] / mean[TRACE], 1)
    for name in ("off", "paused"):
        if f"Rankline, {name}" in costs:
            bench.target(f"Mode {name}, mean ns a call", statistics.fmean(costs[f"Rankline, {name}"]), 3)
    if "Rankline, stack depth 8" in costs:
        bench.target("Stack depth 8, ns more a call", mean["Rankline, stack depth 8"] - mean[TRACE], 120)


def lammps_command(bench, times=1):
    script = bench.folder / f"in.small-lj-{times}"
    steps = bench.size(20000 * times)
    script.write_text((SOURCES / "in.small-lj").read_text().replace("run 20000", f"run {steps}"))
    return ["lmp", "-in", script, "-log", "none"]


def lammps(bench):
    def weigh(tool):
        return {"bytes": folder_bytes(bench.output)} | (
            {"calls": bench.count_calls(bench.recording)} if tool.name == TRACE else {}
        )

    everything = bench.ours_with_everything()
    tools = [bench.ours(TRACE), everything, *(tool for tool in bench.peers() if bench.wanted(tool.name))]
    figures = bench.best([BARE, *tools], lammps_command(bench), weigh, r"^(Loop) time of ([\d.]+)")
    bare, count = figures[BARE.name]["Loop"], figures[TRACE]["calls"]
    spread = 100 * (figures[BARE.name]["most_Loop"] - bare) / bare
    results = {
        tool.name: [100 * added(figures, tool.name, "Loop") / bare, figures[tool.name]["bytes"] / count]
        for tool in tools
    }
    table(
        f"LAMMPS: {count:,} calls, {bare:.2f} s bare, or up to {spread:.0f}% more",
        ["Tool", "Slowdown, %", "Bytes a call"],
        [[name, *each] for name, each in results.items()],
    )
    bench.target("LAMMPS, bytes a call", results[TRACE][1], 1.5)
    bench.target("LAMMPS with all default collection, % slower", results[everything.name][0], 1.5, spread)


def hpcc(bench):
    """Its polls are folded, which flatters the bytes a call. So the rows that are stored are counted too."""
    rows = []
    for tool in [bench.ours(TRACE), *(tool for tool in bench.peers() if bench.wanted(tool.name))]:
        bench.launch(tool, ["hpcc"], inputs=[SOURCES / "hpccinf.txt"])
        size = folder_bytes(bench.output) - sum(file.stat().st_size for file in bench.output.glob("hpcc*f.txt"))
        if tool.name == TRACE:
            count = bench.count_calls(bench.recording)
            stored = int(run(["sh", "-c", '"$0" dump "$1" | wc -l', bench.rankline, bench.recording]))
            bench.target("HPC Challenge, bytes a call", size / count, 1.5)
        rows.append([tool.name, size / 1e6, size / count, size / stored if tool.name == TRACE else None])
    table(f"HPC Challenge: {count:,} calls in {stored:,} rows", ["Tool", "MB", "Bytes a call", "Bytes a row"], rows)


def seal_pauses(bench, command):
    """In milliseconds by the clock, which on an idle machine is at least the CPU time."""
    bench.launch(bench.ours(TRACE), command)
    script = '"$0" dump "$1" | grep -F rankline_flush || true'
    lines = run(["sh", "-c", script, bench.rankline, bench.recording]).splitlines()
    return [1e3 * float(line.split("\t")[3]) for line in lines]


def footprint(bench):
    tools = [bench.ours(TRACE), bench.ours("Rankline, profile", "RANKLINE_MODE=profile"), bench.ours_with_everything()]
    program = bench.compile("wide.c")
    short, long = (
        bench.best([BARE, *tools], [program, "communicators", count, 1]) for count in (1, bench.size(10**7))
    )
    rows = [
        [
            tool.name,
            added(short, tool.name, "start_and_end_ms"),
            added(long, tool.name, "start_and_end_ms"),
            added(short, tool.name, "peak_mib"),
            added(long, tool.name, "peak_mib"),
        ]
        for tool in tools
    ]
    header = ["Tool", "Init and Finalize, ms", "after a long run", "Memory of a rank, MiB", "after a long run"]
    table(f"Added to a run of 3 calls, and of {bench.size(10**7):,}", header, rows)
    bench.target("Added to MPI_Init and MPI_Finalize, ms", max(max(row[1:3]) for row in rows), 20)
    bench.target("Added to a rank's memory, MiB", max(row[4] for row in rows), 16)

    jobs = {pattern: [bench.compile("callcost.c"), pattern, bench.size(10**6)] for pattern in PATTERNS}
    rows = []
    for name, command in (jobs | {"LAMMPS": lammps_command(bench)}).items():
        pauses = min(
            (seal_pauses(bench, command) for _ in range(bench.options.repeats)), key=lambda each: max(each, default=0)
        )
        if pauses:
            rows.append([name, len(pauses), statistics.median(pauses), max(pauses)])
    table("Pauses for sealing a chunk", ["Program", "Pauses", "Median, ms", "Longest, ms"], rows)
    if rows:
        bench.target("Longest pause for sealing, ms", max(row[3] for row in rows), 1)


def wide_cases(bench):
    """Each is a name, a function that builds the command, and its options. Compiling waits until it is wanted."""

    def case(name, source, pattern, count, *rest, flags=(), mpi="openmpi", **options):
        return name, lambda: [bench.compile(source, *flags, mpi=mpi), pattern, bench.size(count), *rest], mpi, options

    for mpi in ("openmpi", "mpich"):
        for pattern in ("allreduce", "halo"):
            yield case(f"C, {mpi}, {pattern}", "callcost.c", pattern, 10**6, mpi=mpi)
            for name, source, flags in [
                ("use mpi", "callcost.F90", ()),
                ("use mpi_f08", "callcost.F90", ("-DF08",)),
                ("MPI_THREAD_MULTIPLE", "callcost.c", ("-include", "multiple.h")),
            ]:
                yield case(f"{name}, {mpi}, {pattern}", source, pattern, 10**6, flags=flags, mpi=mpi)
    for pattern in ("buffers", "objects"):
        command = ["/usr/bin/python3", SOURCES / "callcost.py", pattern, bench.size(200_000)]
        yield f"mpi4py, {pattern}", command.copy, "openmpi", {}
    for name, pattern, sizes in [
        ("{} threads", "threads", {1: 10**6, 8: 10**6}),
        ("{} communicators", "communicators", {4: 10**6, 4096: 10**6}),
        ("communicators made and freed", "churn", {1: 30_000}),
        ("{} call sites", "sites", {16: 10**6, 4096: 10**6}),
        ("one-sided, {} puts a flush", "one-sided", {1: 10**6, 1024: 10**6}),
        ("MPI-IO, writes of {} bytes", "file", {8: 100_000, 16384: 100_000}),
        ("Alltoallv, {} ranks", "alltoallv", {2: 300_000}),
        ("Neighbor_alltoallv, {} peers", "neighbours", {4: 200_000, 1024: 1000}),
    ]:
        for size, count in sizes.items():
            yield case(name.format(size), "wide.c", pattern, count, size)
    yield case("stack depth 8 of 20", "wide.c", "deep", 10**6, 20, variables=["RANKLINE_STACK_DEPTH=8"])


def wide(bench):
    rows, costs = [], {}
    for name, build, mpi, options in wide_cases(bench):
        if not bench.wanted(name):
            continue

        def weigh(tool):
            return {} if tool is BARE else {"bytes": folder_bytes(bench.output) / bench.count_calls(bench.recording)}

        figures = bench.best([BARE, bench.ours(TRACE, *options.get("variables", []), mpi=mpi)], build(), weigh, mpi=mpi)
        costs[name] = added(figures, TRACE)
        plain = costs.get("C, " + name.partition(", ")[2])
        rows.append(
            [
                name,
                figures[BARE.name]["ns_per_call"],
                costs[name],
                plain and costs[name] / plain,
                figures[TRACE]["bytes"],
            ]
        )
    table("Beyond callcost.c, in trace mode", ["Case", "Bare ns a call", "Added", "x plain C", "Bytes a call"], rows)
    for what, prefix in (("Fortran", "use mpi"), ("MPI_THREAD_MULTIPLE", "MPI_THREAD_MULTIPLE")):
        ratios = [row[3] for row in rows if row[0].startswith(prefix) and row[3]]
        if ratios:
            bench.target(f"{what}, times plain C", mean_cost(ratios), 1.5)
