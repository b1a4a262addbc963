"""What the end-to-end tests share: the build under test, the MPIs, and ways to run and read a recording."""

import functools
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build")).resolve()
RANKLINE = BUILD / "bin" / "rankline"
MPIS = os.environ.get("TEST_MPIS", "openmpi mpich").split()

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("RANKLINE_", "MPIP"))} | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Tests have more ranks than cores, and need no search for networks.
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,uct,usnic",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,sm",
}

_programs = tempfile.TemporaryDirectory(prefix="rankline-tests-")


def start(command, env=None, **options):
    """Starts a command in its own session, with text pipes for its output."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(
        [str(word) for word in command],
        env=ENVIRONMENT | {name: str(value) for name, value in (env or {}).items()},
        text=True,
        errors="replace",
        start_new_session=True,
        **options,
    )


def run(command, status=0, env=None, input=None, timeout=120, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    with start(command, env, stdin=subprocess.PIPE, **options) as process:
        try:
            output, errors = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
            raise
    if status is not None:
        assert process.returncode == status, f"{shlex.join(process.args)}: {process.returncode}\n{output}\n{errors}"
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def rankline(*arguments, **options):
    return run([RANKLINE, *arguments], **options)


class Mpi:
    """One MPI: Debian's `mpicc.<name>` and so on, or those in the folder that TEST_<NAME>_BIN names."""

    def __init__(self, name):
        self.name = name
        self.library = BUILD / "lib" / f"librankline-{name}.so"

    def tool(self, tool):
        folder = os.environ.get(f"TEST_{self.name.upper()}_BIN")
        return f"{folder}/{tool}" if folder else f"{tool}.{self.name}"

    def launcher(self, ranks):
        return [self.tool("mpiexec"), "-n", ranks]

    def compile(self, source, *flags, relink=False):
        """Builds tests/programs/<source> once for each set of flags."""
        if relink:
            flags += (f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", f"-lrankline-{self.name}")
        compiler = {".c": "mpicc", ".cpp": "mpicxx"}.get(Path(source).suffix, "mpif90")
        return _compile(self.tool(compiler), TESTS / "programs" / source, flags)

    def record(self, directory, program, *arguments, ranks=2, mode="trace", env=None, **options):
        """Runs a program with the library preloaded into its ranks."""
        settings = {"RANKLINE_MODE": mode, "RANKLINE_DIR": directory} | (env or {})
        preload = ["env", f"LD_PRELOAD={self.library}"]
        return run([*self.launcher(ranks), *preload, program, *arguments], env=settings, **options)


@functools.cache
def _compile(compiler, source, flags):
    folder = Path(tempfile.mkdtemp(dir=_programs.name))
    includes = [f"-I{ROOT}/include", f"-I{BUILD}/include"]
    run([compiler, "-g", "-O1", "-pthread", *includes, source, "-o", source.stem, *flags], cwd=folder)
    return folder / source.stem


def report(directory, *options):
    """The JSON report."""
    return json.loads(rankline("report", directory, "--format", "json", *options).stdout)


def check_otf2(directory, *options, partial=False):
    """Exports to OTF2 and returns what the independent checker finds in it, having found no fault."""
    archive = Path(tempfile.mkdtemp(dir=Path(directory).parent)) / "otf2"
    rankline("export", directory, "-o", archive, *options)
    checker = [sys.executable, TESTS / "tools" / "check-otf2", *["--partial"] * partial]
    return json.loads(run([*checker, archive / "traces.otf2"]).stdout)


def line_of(source, marker):
    """The number of the one line of tests/programs/<source> that holds `marker`."""
    lines = (TESTS / "programs" / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if marker in line]
    return number
