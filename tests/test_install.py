"""The installed tree, after it has been moved: relinking, packages, man pages, completion and the modulefile."""

import os
import re
import shlex
import shutil
import tarfile

import pytest
from harness import BUILD, MPIS, ROOT, TESTS, Mpi, run

PROGRAM = TESTS / "programs" / "launched.c"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(["cmake", "--install", BUILD, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved")


def check_relinked(mpi, program, folder):
    """A plain run leaves a summary, with no help from the environment."""
    run([*mpi.launcher(2), program], cwd=folder, env={"LD_LIBRARY_PATH": ""})
    (summary,) = folder.glob("rankline-*/summary.txt")
    assert "Barrier" in summary.read_text()


def pkg_config(prefix, package):
    found = run(["pkg-config", "--cflags", "--libs", package], env={"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"})
    return shlex.split(found.stdout)


def test_relinking_with_pkg_config(prefix, mpi, tmp_path):
    package = "rankline" if mpi.name == MPIS[0] else f"rankline-{mpi.name}"
    run([mpi.tool("mpicc"), "-Wl,--as-needed", PROGRAM, *pkg_config(prefix, package)], cwd=tmp_path)
    check_relinked(mpi, "./a.out", tmp_path)


def test_relinking_with_cmake_after_mpi(prefix, default_mpi, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.18)
        project(App C)
        find_package(MPI REQUIRED)
        find_package(Rankline 0.1 REQUIRED)
        add_executable(app {PROGRAM})
        target_link_libraries(app MPI::MPI_C Rankline::rankline)"""
    )
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DMPI_C_COMPILER={shutil.which(default_mpi.tool('mpicc'))}"]
    run(["cmake", "-B", "build", "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed", *options], cwd=tmp_path)
    run(["cmake", "--build", "build"], cwd=tmp_path)
    check_relinked(default_mpi, "build/app", tmp_path)


def test_the_reader_links_and_each_header_compiles_alone(prefix, tmp_path):
    for header in (prefix / "include" / "rankline").glob("*.h"):
        run(["cc", "-Wall", "-Werror", "-fsyntax-only", "-xc", f"-I{prefix}/include", header])
    source = """#include <rankline/reader.h>
    int main(void) { struct rankline_error error; return rankline_open("missing", NULL, &error) ? 0 : 3; }"""
    run(["cc", "-xc", "-", "-xnone", *pkg_config(prefix, "rankline-reader")], input=source, cwd=tmp_path)
    run(["./a.out"], status=3, cwd=tmp_path)


def test_nothing_points_back_into_the_build(prefix):
    for file in [prefix / "bin" / "rankline", *(prefix / "lib").rglob("*.so")]:
        assert str(ROOT) not in run(["readelf", "--dynamic", file]).stdout
    for file in [*prefix.rglob("*.pc"), *prefix.rglob("*.cmake")]:
        assert str(ROOT) not in file.read_text() and "/first" not in file.read_text()


def test_the_package_does_the_main_job(tmp_path):
    run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path])
    (package,) = tmp_path.glob("rankline-*.tar.gz")
    with tarfile.open(package) as archive:
        archive.extractall(tmp_path / "unpacked")
    (command,) = tmp_path.glob("unpacked/*/bin/rankline")
    mpi = Mpi(MPIS[0])
    run([command, "run", "-o", "out", *mpi.launcher(2), mpi.compile("launched.c")], cwd=tmp_path)
    run([command, "export", "out"], cwd=tmp_path)
    assert run(["otf2-print", "-Werror", "out/otf2/traces.otf2"], cwd=tmp_path).stdout.count("BARRIER") == 2
    assert (tmp_path / "out" / "report.html").exists()


def test_every_option_is_in_its_man_page(prefix):
    commands = re.findall(r"^  (\w+)  ", run([prefix / "bin" / "rankline", "--help"]).stdout, re.MULTILINE)
    assert {"run", "report", "export", "status", "compare", "dump", "info"} <= set(commands)
    for command in commands:
        page = prefix / "share" / "man" / "man1" / f"rankline-{command}.1"
        run(["mandoc", "-Tlint", "-Werror", page])
        usage = run([prefix / "bin" / "rankline", command, "--usage"]).stdout
        for option in set(re.findall(r"--[a-z-]+", usage)) - {"--usage"}:
            assert option.replace("-", "\\-") in page.read_text()


@pytest.mark.parametrize(
    "words, expected",
    [
        (["ex"], ["export"]),
        (["run", "--sta"], ["--stack-depth"]),
        (["run", "-o", "out", "--mode", "t"], ["trace"]),
        (["run", "--mode", "=", "p"], ["profile"]),
        (["run", "mpirun", "--mo"], []),
        (["report", "out", "--format", "j"], ["json"]),
        (["dump", "--fr"], ["--from"]),
    ],
)
def test_completion(prefix, words, expected):
    script = 'source "$0"; COMP_WORDS=(rankline "$@"); COMP_CWORD=$#; _rankline; echo "${COMPREPLY[@]}"'
    file = prefix / "share" / "bash-completion" / "completions" / "rankline"
    assert run(["bash", "-c", script, file, *words]).stdout.split() == expected


def test_the_modulefile(prefix):
    script = 'eval "$(modulecmd bash load rankline)" && command -v rankline && pkg-config --variable=prefix rankline'
    command, found = run(["bash", "-c", script], env={"MODULEPATH": prefix / "share" / "modulefiles"}).stdout.split()
    assert command == str(prefix / "bin" / "rankline") and os.path.samefile(found, prefix)
