"""Recordings of format version 1, made once by tests/fixtures/record, still read, with their binary long gone."""

import pytest
from harness import TESTS, check_otf2, line_of, report, run


@pytest.fixture
def recordings(tmp_path):
    run(["tar", "--extract", "--file", TESTS / "fixtures" / "version-1.tar.xz"], cwd=tmp_path)
    return tmp_path


def line(marker):
    return line_of("../fixtures/fixture.c", marker)


@pytest.mark.parametrize("name", ["trace", "profile", "killed"])
def test_counts_traffic_and_lines(recordings, name):
    result = report(recordings / name)
    assert result["run"]["complete"] is (name != "killed") and result["gaps"] == []
    calls = {function["name"]: function["calls"] for function in result["functions"]}
    assert [calls[f"MPI_{function}"] for function in ("Irecv", "Send", "Wait", "Allreduce")] == [20] * 4
    traffic = {(pair["from"], pair["to"], pair["messages"], pair["bytes"]) for pair in result["traffic"]}
    assert traffic == {(0, 1, 10, 640), (1, 0, 10, 640)}
    (send,) = [site for site in result["callsites"] if site["function"] == "MPI_Send"]
    assert (send["caller"], send["line"]) == ("step", line("/* send */"))


def test_the_killed_run_says_where_it_stopped(recordings):
    (stuck,) = [entry for entry in report(recordings / "killed")["unfinished"] if entry["rank"] == 1]
    assert (stuck["function"], stuck["line"], stuck["waits_for"]) == ("MPI_Recv", line("/* stuck */"), [0])


def test_the_traces_export(recordings):
    check_otf2(recordings / "trace")
    check_otf2(recordings / "killed", partial=True)
