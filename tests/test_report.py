"""`rankline report`, `summarise` and `compare` on real runs."""

import csv
import io
import json
import os
import re
import shutil

import pytest
from harness import line_of, rankline, report

HOSTILE = "=cmd|'x' \x1b[31m" + os.fsdecode(b"\xff")


def record(mpi, folder, *arguments, **options):
    mpi.record(folder / "run one", mpi.compile("summary.c"), *arguments, cwd=folder, **options)
    return folder / "run one"


@pytest.fixture(scope="module")
def late(default_mpi, tmp_path_factory):
    return record(default_mpi, tmp_path_factory.mktemp("late"), 1500, HOSTILE)


@pytest.fixture(scope="module")
def prompt(default_mpi, tmp_path_factory):
    return record(default_mpi, tmp_path_factory.mktemp("prompt"), 0, mode="profile", env={"MPIP": "-c -e"})


def sections(text):
    """Reads a report as scripts for mpiP do: each title with its rows of fields."""
    parts = re.split(r"^-{75}\n@--- (.*?) -*\n-{75}\n", text, flags=re.M)
    bodies = [[line.split() for line in body.splitlines() if line] for body in parts[2::2]]
    return dict(zip(parts[1::2], bodies))


def by(key, rows):
    return {row[key]: row for row in rows}


@pytest.mark.parametrize("run", ["late", "prompt"])
def test_json_has_the_planted_figures(run, request):
    result = report(request.getfixturevalue(run))
    assert result["schema"] == 1 and result["run"]["complete"] and result["run"]["ranks"] == 2
    functions = by("name", result["functions"])
    assert functions["MPI_Init"]["calls"] == functions["MPI_Finalize"]["calls"] == 2
    assert (functions["MPI_Send"]["calls"], functions["MPI_Send"]["sent_bytes"]) == (20, 60000)
    assert functions["MPI_Irecv"]["received_bytes"] == 60000
    send = by("function", result["callsites"])["MPI_Send"]
    assert (send["caller"], send["line"]) == ("main", line_of("summary.c", "/* ring */"))
    assert result["traffic"] == [{"from": rank, "to": 1 - rank, "messages": 10, "bytes": 30000} for rank in (0, 1)]
    (file,) = result["mpi_files"]
    assert file["path"].endswith("out.dat") and file["written_bytes"] == result["io"]["written_bytes"] == 6000
    in_calls = sum(row["time_s"] for row in result["functions"] if row["name"] not in ("MPI_Init", "MPI_Finalize"))
    assert sum(rank["mpi_s"] for rank in result["ranks"]) == pytest.approx(in_calls)
    assert ("waits" in result) == ("transfer" in result["efficiency"]) == (run == "late")


def test_the_run_leaves_a_summary_that_scripts_for_mpip_can_read(late):
    text = (late / "summary.txt").read_text()
    assert "\x1b" not in text and (late / "report.html").exists()
    found = sections(text)
    heading, first, second, both = found["MPI Time (seconds)"]
    assert heading == ["Task", "AppTime", "MPITime", "MPI%"] and both[0] == "*"
    assert float(second[2]) - float(first[2]) > 0.2
    call, site, *_ = found["Aggregate Time (top twenty, descending, milliseconds)"][1]
    assert call == "Allreduce"
    assert [site, "0", "summary.c", str(line_of("summary.c", "/* late */")), "main", call] in found["Callsites: 9"]
    assert found["Aggregate I/O Size (top twenty, descending, bytes)"][1][2:4] == ["2", "6e+03"]
    assert list(found)[-1] == "End of Report"


def test_mpip_flags_shape_the_summary(late, prompt):
    found = sections((prompt / "summary.txt").read_text())
    assert "Task Time Statistics (seconds)" in found and "MPI Time (seconds)" not in found
    assert found["Aggregate Sent Message Size (top twenty, descending, bytes)"][1][3] == "60000.000"

    def shaped(*options):
        return sections(rankline("report", late, *options).stdout)

    assert {"Task Time Statistics (seconds)", "MPI Time (seconds)"} <= shaped("--mpip=-v").keys()
    assert not [title for title in shaped("-d") if title.startswith("Callsite")]
    assert not [title for title in shaped("--mpip=-k 0") if title.startswith("Callsites")]
    rows = shaped("-t", "50%")["Callsite Time statistics (all, milliseconds): 18"][1:]
    assert [row[2] for row in rows if row[0] == "Comm_rank"] == ["*"]
    assert "1" in [row[2] for row in rows if row[0] == "Allreduce"]


def test_csv_has_the_figures_of_json(late):
    result = report(late)
    assert result["run"]["command"][-1] == HOSTILE[:-1] + "\ufffd"
    rows = list(csv.DictReader(io.StringIO(rankline("report", late, "--format", "CSV").stdout)))
    assert all(None not in row and None not in row.values() for row in rows)
    for table in ("functions", "callsites", "ranks", "waits", "traffic"):
        lines = [row for row in rows if row["table"] == table]
        assert len(lines) == len(result[table]) > 0
        for line, expected in zip(lines, result[table]):
            assert {key: type(value)(line[key]) for key, value in expected.items()} == expected
    traffic = rankline("report", late, "--format=csv", "--table=traffic").stdout
    assert traffic == "from,to,messages,bytes\n0,1,10,30000\n1,0,10,30000\n"


def test_a_window_and_a_choice_of_ranks(late):
    start = report(late, "--format=json")["efficiency_over_time"]
    middle = (start[0]["from_s"] + start[-1]["to_s"]) / 2
    (rank,) = report(late, "--from", middle, "--to", middle + 0.01, "--ranks", "1")["ranks"]
    assert rank["rank"] == 1 and rank["app_s"] == pytest.approx(0.01, abs=1e-6) and rank["mpi_s"] <= rank["app_s"]


def test_failures_name_their_cause_and_harm_nothing(late, tmp_path):
    assert "recording" in rankline("report", tmp_path, status=1).stderr
    assert "space" in rankline("report", late, "-o", "/dev/full", status=1).stderr
    assert "yaml" in rankline("report", late, "--format", "yaml", status=2).stderr
    kept = tmp_path / "kept.json"
    rankline("report", late, "-o", kept)
    assert "callsites" in rankline("report", late, "--table", "sites", "-o", kept, status=2).stderr
    assert json.loads(kept.read_text())["schema"] == 1 and list(tmp_path.iterdir()) == [kept]


def test_a_huge_recording_does_not_hold_the_job(prompt, tmp_path):
    copy = tmp_path / "huge run"
    shutil.copytree(prompt / "raw", copy / "raw")
    assert str(copy / "summary.txt") in rankline("summarise", "--automatic", copy).stderr
    (copy / "summary.txt").unlink()
    os.truncate(copy / "raw" / "1.log", 1 << 36)
    (line,) = rankline("summarise", "--automatic", copy).stderr.splitlines()
    assert line.endswith(f"rankline summarise '{copy}'") and not (copy / "summary.txt").exists()


def test_compare_finds_what_changed(late, prompt):
    result = json.loads(rankline("compare", late, prompt, "--format", "json").stdout)
    assert result["kind"] == "change" and result["runs"][1]["speedup"] > 1
    before, after = result["callsites"][:2]
    assert before["function"] == "MPI_Allreduce" and after["change_s"] < -0.1
    assert f"MPI_Allreduce at summary.c:{before['line']}: -" in rankline("compare", late, prompt).stdout
    assert "two or more" in rankline("compare", late, status=2).stderr
