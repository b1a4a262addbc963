"""What the benchmarks share: building programs, running them under a tool, and printing tables."""

import functools
import json
import math
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("RANKLINE_", "MPIP"))} | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Shared memory only: the search for networks takes far longer than any tool's start, and varies more.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,uct,usnic,tcp",
    "OPENBLAS_NUM_THREADS": "1",
    # Score-P traces, with enough memory never to flush.
    "SCOREP_ENABLE_TRACING": "1",
    "SCOREP_ENABLE_PROFILING": "0",
    "SCOREP_TOTAL_MEMORY": "1G",
}


def table(title, header, rows):
    def cell(value):
        if value is None or isinstance(value, float) and math.isnan(value):
            return "-"
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else value

    if rows:
        print(f"\n## {title}\n")
        for row in [header, ["---"] * len(header), *rows]:
            print("|", " | ".join(map(cell, row)), "|", flush=True)


def run(command, env=None, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    words = [str(word) for word in command]
    result = subprocess.run(words, env=ENVIRONMENT | (env or {}), text=True, errors="replace", timeout=1800, **options)
    if result.returncode:
        sys.exit(f"{' '.join(words)} ended with status {result.returncode}\n{result.stderr}")
    return result.stdout


def folder_bytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


@dataclass
class Tool:
    """Words that go before the program in each rank."""

    name: str
    prefix: list = field(default_factory=list)


def preloaded(name, library, *variables):
    return Tool(name, ["env", *variables, f"LD_PRELOAD={library}"])


BARE = Tool("bare")


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        self.build = options.build.resolve()
        self.rankline = self.build / "bin" / "rankline"
        self.output = folder / "output"  # what the latest job wrote
        self.recording = self.output / "recording"
        self.targets = []

    def describe(self):
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        machine = f"{processor[1] if processor else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
        method = f"best of {self.options.repeats}" + f", sizes divided by {self.options.shrink}" * (
            self.options.shrink > 1
        )
        return f"{run([self.rankline, '--version']).strip()} on {machine}; {method}"

    def size(self, full):
        return max(1, full // self.options.shrink)

    def wanted(self, name):
        return re.search(self.options.only, name)

    def target(self, what, measured, limit, noise=0):
        is_clear = measured >= -limit and abs(measured - limit) >= noise
        verdict = "too noisy to tell" if not is_clear else "met" if measured <= limit else "**missed**"
        self.targets.append([what, float(measured), float(limit), verdict])

    @functools.cache
    def compile(self, source, *flags, mpi="openmpi"):
        compiler = "mpif90" if source.endswith("90") else "mpicc"
        program = self.folder / re.sub(r"\W+", "-", " ".join([source, mpi, *flags]))
        run([f"{compiler}.{mpi}", "-O2", "-g", "-pthread", f"-I{SOURCES}", SOURCES / source, "-o", program, *flags])
        return program

    def ours(self, name, *variables, mpi="openmpi"):
        """Rankline as a relinked program has it, tracing."""
        settings = ["RANKLINE_MODE=trace", "RANKLINE_SUMMARY=no", f"RANKLINE_DIR={self.recording}", *variables]
        return preloaded(name, self.build / "lib" / f"librankline-{mpi}.so", *settings)

    def ours_with_everything(self):
        return Tool("Rankline, as `rankline run` has it", [self.rankline, "run", "--no-summary", "-o", self.recording])

    def peers(self):
        found = [Tool("EZTrace", ["eztrace", "-t", "openmpi"])] if shutil.which("eztrace") else []
        return found + [preloaded(*peer) for peer in self.options.peer]

    def launch(self, tool, command, mpi="openmpi", inputs=()):
        """Runs two ranks in a folder that holds only `inputs`, and returns what they print."""
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        for file in inputs:
            shutil.copy(file, self.output)
        text = run([f"mpiexec.{mpi}", "-n", 2, "--bind-to", "core", *tool.prefix, *command], cwd=self.output)
        # A library that stood aside would look very cheap.
        if tool.name.startswith("Rankline") and "RANKLINE_MODE=off" not in tool.prefix and not self.recording.exists():
            sys.exit(f"{tool.name} recorded nothing of {command}")
        return text

    def best(self, tools, command, after=None, pattern=r"^([a-z_]+) ([\d.]+)$", **options):
        """For each tool, the least of each figure that the program prints over interleaved runs, and its `most_`."""
        least = {tool.name: {} for tool in tools}
        for repeat in range(self.options.repeats):
            for tool in tools:
                figures = least[tool.name]
                for key, value in re.findall(pattern, self.launch(tool, command, **options), re.MULTILINE):
                    figures[key] = min(float(value), figures.get(key, float("inf")))
                    figures[f"most_{key}"] = max(float(value), figures.get(f"most_{key}", 0))
                if not figures:
                    sys.exit(f"{command} printed no figure under {tool.name}")
                if after and repeat == 0:
                    figures |= after(tool)
        return least

    def count_calls(self, recording):
        functions = json.loads(run([self.rankline, "report", recording, "--format", "json"]))["functions"]
        return sum(function["calls"] for function in functions)

    def timed(self, command, repeats, before=None, **options):
        """The least seconds and peak MiB of a command whose output is thrown away."""
        seconds, memory, usage = [], [], self.folder / "usage"
        for _ in range(repeats):
            if before:
                before()
            start = time.perf_counter()
            run(["time", "-f", "%M", "-o", usage, *command], stdout=subprocess.DEVNULL, **options)
            seconds.append(time.perf_counter() - start)
            memory.append(int(usage.read_text()) / 1024)
        return min(seconds), min(memory)
