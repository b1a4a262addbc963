"""The library and the settings reach every rank: on other hosts, in MPMD parts, and past the user's own options."""

import shutil

import pytest
from harness import BUILD, RANKLINE, TESTS, rankline, run
from test_run import barriers

FAR_SHELL = TESTS / "tools" / "far-shell"
FAR_HOST = "127.0.0.2:2"
FAR = {"OMPI_MCA_plm_rsh_agent": FAR_SHELL, "PRTE_MCA_plm_ssh_agent": FAR_SHELL, "OMPI_MCA_oob_tcp_if_include": "lo"}


def far_job(mpi, options, *arguments):
    """Two MPMD parts of one rank each, both on a host that inherits nothing."""
    part = ["-n", 1, mpi.compile("launched.c"), *arguments]
    if mpi.name == "openmpi":
        return [mpi.tool("mpiexec"), "-H", FAR_HOST, *options, *part, ":", "-H", FAR_HOST, *options, *part]
    remote = ["-launcher", "ssh", "-launcher-exec", FAR_SHELL, "-localhost", "127.0.0.1", "-hosts", FAR_HOST]
    return [mpi.tool("mpiexec"), *remote, *options, *part, ":", *part]


def record_far(mpi, folder, options, variable, env=None, command=(RANKLINE, "run")):
    """Checks that both ranks were traced, and returns the value of a variable that both saw."""
    result = run([*command, "-o", "out", *far_job(mpi, options, "show", variable)], env=FAR | (env or {}), cwd=folder)
    assert barriers(folder / "out") == 2 and (folder / "out" / "summary.txt").exists()
    assert rankline("dump", folder / "out").stdout.count("MPI_Barrier") == 2
    assert not list(folder.glob(".rankline*"))
    first, second = result.stdout.splitlines()
    assert first == second
    return first


def test_other_hosts(mpi, tmp_path):
    assert record_far(mpi, tmp_path, [], "FAR") == "yes"


def test_a_launcher_inside_a_script(mpi, tmp_path):
    script = [RANKLINE, "run", "-o", "out", "sh", "-c", '"$@"', "sh"]
    run([*script, *far_job(mpi, [])], env=FAR, cwd=tmp_path)
    assert barriers(tmp_path / "out") == 2


def test_the_users_own_preload_stays_first(mpi, tmp_path):
    option = ["-x", "LD_PRELOAD=libm.so.6"] if mpi.name == "openmpi" else ["-genv", "LD_PRELOAD", "libm.so.6"]
    assert record_far(mpi, tmp_path, option, "LD_PRELOAD") == f"libm.so.6:{mpi.library}"


def test_the_users_own_list_of_variables(mpi, tmp_path):
    option = ["-x", "MINE"] if mpi.name == "openmpi" else ["-genvlist", "MINE,UCX_TLS"]
    assert record_far(mpi, tmp_path, option, "MINE", {"MINE": "a b"}) == "a b"


@pytest.mark.parametrize("place", ["variable", "file", "tune"])
def test_open_mpis_other_lists_of_variables(default_mpi, place, tmp_path):
    if default_mpi.name != "openmpi":
        pytest.skip("only Open MPI has them")
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi" / "mca-params.conf").write_text("mca_base_env_list = MINE=1\n" * (place == "file"))
    (tmp_path / "tune").write_text("-x MINE=1\n")
    env = {"HOME": tmp_path} | ({"OMPI_MCA_mca_base_env_list": "MINE=1"} if place == "variable" else {})
    assert record_far(default_mpi, tmp_path, ["--tune", "tune"] * (place == "tune"), "MINE", env) == "1"


def test_an_installation_with_spaces_in_its_path(mpi, tmp_path):
    prefix = tmp_path / "my tools"
    for file in (RANKLINE, mpi.library):
        (prefix / file.parent.name).mkdir(parents=True)
        shutil.copy(file, prefix / file.relative_to(BUILD))
    assert record_far(mpi, tmp_path, [], "FAR", command=[prefix / "bin" / "rankline", "run"]) == "yes"


def test_threads_reach_other_hosts(mpi, tmp_path):
    command = [RANKLINE, "run", "--openmp-threads", 3]
    assert record_far(mpi, tmp_path, [], "OMP_NUM_THREADS", command=command) == "3"


def mock_launcher(folder, name):
    """A launcher that prints its arguments, then what it was told to export."""
    (folder / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@" "$SLURM_EXPORT_ENV"\n')
    (folder / name).chmod(0o755)
    return folder / name


@pytest.mark.parametrize(
    "name, expected",
    [
        ("srun", ["--nodes", "2"]),
        ("orterun", ["--map-by", "ppr:4:node"]),
        ("mpiexec.hydra", ["-ppn", "4"]),
    ],
)
def test_launch_options_in_each_launchers_words(name, expected, tmp_path):
    options = ["--launcher", mock_launcher(tmp_path, name), "-n", 7, "--nodes", 2, "--mpiargs", "-a 'b c'"]
    words = rankline("run", *options, "./app", "-n", 1, cwd=tmp_path).stdout.splitlines()
    assert words[:-1] == ["-n", "7", *expected, "-a", "b c", "./app", "-n", "1"]


def test_srun_is_told_to_export_the_settings(tmp_path):
    command = [mock_launcher(tmp_path, "srun"), "--export=MINE,LD_PRELOAD=libm.so.6", "./app"]
    option, _, variable = rankline("run", *command, env={"SLURM_EXPORT_ENV": "NONE"}, cwd=tmp_path).stdout.splitlines()
    mine, preload, *added = option.removeprefix("--export=").split(",")
    assert mine == "MINE" and preload.startswith("LD_PRELOAD=libm.so.6:") and "librankline" in preload
    assert "RANKLINE_MODE" in added and "LD_PRELOAD" not in added
    assert {"LD_PRELOAD", "RANKLINE_MODE"} <= set(variable.split(",")) and "NONE" not in variable
