"""Callers and source lines: found in real binaries, kept in the recording, and never wrong after a rebuild."""

import re
import shutil
from collections import defaultdict

import pytest
from harness import ROOT, line_of, rankline, report, run


def callers(directory):
    """For each MPI function, the set of (caller, file:line) that `rankline dump` shows."""
    found = defaultdict(set)
    for line in rankline("dump", directory).stdout.splitlines()[1:]:
        function, caller, source = line.split("\t")[4:7]
        found[function].add((caller, source))
    return found


def at(caller, source, marker):
    return {(caller, f"{source}:{line_of(f'names/{source}', marker)}")}


def forget_names(directory):
    """As if the run had been killed before anything read its recording."""
    (directory / "raw" / "names").unlink(missing_ok=True)


@pytest.mark.parametrize("flags", [["-O2"], ["-O0", "-no-pie", "-gdwarf-4"], ["-O2", "-gz"]], ids=" ".join)
def test_the_innermost_inlined_caller_is_one_site_on_all_ranks(default_mpi, tmp_path, flags):
    default_mpi.record(tmp_path / "run", default_mpi.compile("names/callers.c", *flags))
    found = callers(tmp_path / "run")
    assert found["MPI_Comm_rank"] == at("main", "callers.c", "/* plain */")
    assert found["MPI_Barrier"] == at("innermost", "callers.c", "/* inlined */")
    barriers = [site for site in report(tmp_path / "run")["callsites"] if site["function"] == "MPI_Barrier"]
    assert [site["calls"] for site in barriers] == [4]


def test_cxx_names_have_their_scope_and_no_arguments(default_mpi, tmp_path):
    default_mpi.record(tmp_path / "run", default_mpi.compile("names/callers.cpp", "-O2"), ranks=1)
    found = callers(tmp_path / "run")
    assert found["MPI_Bcast"] == at("solver::Grid<double>::exchange", "callers.cpp", "// method")
    assert found["MPI_Barrier"] == at("solver::Grid<double>::wait", "callers.cpp", "// inlined")
    assert found["MPI_Comm_rank"] == at("solver::rank_of", "callers.cpp", "// static")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran_names_are_as_written(default_mpi, tmp_path, level):
    default_mpi.record(tmp_path / "run", default_mpi.compile("names/callers.f90", level), ranks=1)
    found = callers(tmp_path / "run")
    assert found["MPI_Barrier"] == at("halo::exchange", "callers.f90", "! in a module")
    assert found["MPI_Comm_rank"] == at("outside", "callers.f90", "! external")
    assert found["MPI_Comm_size"] == at("inner", "callers.f90", "! contained")
    assert found["MPI_Comm_test_inter"] == at("weather", "callers.f90", "! main program")
    # Some versions of gfortran lose this line, and give that of the `program` statement.
    assert found["MPI_Finalize"] in (at("weather", "callers.f90", "! only variables"), {("weather", "-")})


def test_a_stripped_plugin_gives_offsets_until_its_debug_file_is_there(default_mpi, tmp_path):
    built, plugin = default_mpi.compile("names/plugin.c", "-shared", "-fPIC"), tmp_path / "plugin.so"
    run(["objcopy", "--only-keep-debug", built, "plugin.debug"], cwd=tmp_path)
    run(["objcopy", "--strip-all", "--add-gnu-debuglink=plugin.debug", built, plugin], cwd=tmp_path)
    (tmp_path / "plugin.debug").rename(tmp_path / "aside")
    default_mpi.record(tmp_path / "run", default_mpi.compile("names/callers.c", "-O2"), plugin)

    found = callers(tmp_path / "run")
    assert found["MPI_Finalized"] == {("plugin_entry", "-")}
    ((caller, source),) = found["MPI_Comm_size"]
    assert source == "-" and caller.startswith("plugin.so+0x")
    assert run(["addr2line", "-f", "-e", built, caller.split("+")[1]]).stdout.split()[0] == "hidden"

    (tmp_path / "aside").rename(tmp_path / "plugin.debug")
    forget_names(tmp_path / "run")
    assert callers(tmp_path / "run")["MPI_Comm_size"] == at("hidden", "plugin.c", "/* hidden */")

    (tmp_path / ".debug").mkdir()
    (tmp_path / "plugin.debug").rename(tmp_path / ".debug/plugin.so")
    run(["objcopy", "--strip-all", "--add-gnu-debuglink=.debug/plugin.so", built, plugin], cwd=tmp_path)
    forget_names(tmp_path / "run")
    assert callers(tmp_path / "run")["MPI_Comm_size"] == at("hidden", "plugin.c", "/* hidden */")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_or_removed_binary_never_gives_wrong_lines(default_mpi, tmp_path, build_id):
    program, flag = tmp_path / "app", f"-Wl,--build-id={build_id}"
    shutil.copy(default_mpi.compile("names/callers.c", "-O2", flag), program)
    default_mpi.record(tmp_path / "run", program, ranks=1)
    right = callers(tmp_path / "run")
    assert right["MPI_Barrier"] == at("innermost", "callers.c", "/* inlined */")

    for change in (lambda: shutil.copy(default_mpi.compile("names/callers.c", "-O0", flag), program), program.unlink):
        change()
        elsewhere = shutil.copytree(tmp_path / "run", tmp_path / "copy", dirs_exist_ok=True)
        assert callers(elsewhere) == right
        forget_names(elsewhere)
        places = callers(elsewhere)["MPI_Barrier"]
        assert len(places) == 2
        assert all(re.fullmatch(r"app\+0x[0-9a-f]+", caller) and source == "-" for caller, source in places)


@pytest.mark.skipif(not shutil.which("lmp"), reason="needs LAMMPS")
def test_lammps_has_callers_without_debugging_information(default_mpi, tmp_path):
    if default_mpi.name != "openmpi":
        pytest.skip("Debian's LAMMPS uses Open MPI")
    script = re.sub(r"(?m)^run\s.*", "run 20", (ROOT / "benchmarks" / "in.small-lj").read_text())
    (tmp_path / "in").write_text(script)
    default_mpi.record(tmp_path / "run", "lmp", "-in", "in", "-log", "none", cwd=tmp_path)
    assert "LAMMPS_NS::CommBrick::forward_comm" in {caller for caller, _ in callers(tmp_path / "run")["MPI_Send"]}
