"""Damaged recordings, and things that are no recording, as the commands show them."""

import os
import shutil
import struct

import pytest
from harness import BUILD, check_otf2, rankline, report, run

RANKS, CHUNK_ROWS = 4, 100
CALLS = 2 + 600  # on each rank: MPI_Init, MPI_Finalize and the steps
HEADER = struct.Struct("<IHBBIIIIQQII")
CHUNK, TOTALS = 1, 2


def generate(directory, *options, ranks=RANKS):
    sizes = ["--ranks", ranks, "--calls", 600 * ranks, "--chunk-rows", CHUNK_ROWS]
    run([BUILD / "tests" / "generate-recording", directory, *sizes, *options])
    return directory


@pytest.fixture
def recording(tmp_path):
    return generate(tmp_path / "run")


def frames(log, kind=None):
    """The offsets at which the frames of a log start."""
    data, offset = log.read_bytes(), 0
    while offset < len(data):
        _, _, its_kind, _, size, *_ = HEADER.unpack_from(data, offset)
        if kind in (None, its_kind):
            yield offset
        offset += HEADER.size + size


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


def calls_by_rank(directory):
    ranks = [line.split("\t")[0] for line in rankline("dump", directory).stdout.splitlines()[1:]]
    return [ranks.count(str(rank)) for rank in range(RANKS)]


def assert_named(directory, words):
    """Every output works, and none takes the recording for complete."""
    result = report(directory)
    assert result["run"]["complete"] is False
    assert any(words in gap["text"] for gap in result["gaps"])
    assert words in " ".join(rankline("report", directory).stdout.split())
    return result


@pytest.mark.parametrize("place", [10, HEADER.size + 20], ids=["header", "payload"])
def test_a_flipped_chunk_costs_that_chunk(recording, place):
    log = recording / "raw" / "2.log"
    flip(log, list(frames(log, CHUNK))[3] + place)
    assert calls_by_rank(recording) == [CALLS, CALLS, CALLS - CHUNK_ROWS, CALLS]
    result = assert_named(recording, "raw/2.log")
    assert sum(function["calls"] for function in result["functions"]) == RANKS * CALLS - CHUNK_ROWS
    assert "raw/2.log" in rankline("dump", recording).stderr
    check_otf2(recording, partial=True)


def test_a_window_reads_only_its_own_chunks(recording):
    log = recording / "raw" / "2.log"
    flip(log, list(frames(log, CHUNK))[5] + HEADER.size + 20)
    assert report(recording, "--to", "0.002")["gaps"] == []
    assert report(recording, "--ranks", "0,1")["gaps"] == []
    assert report(recording)["gaps"] != []


def test_a_cut_log_keeps_the_chunks_before_the_cut(recording):
    log = recording / "raw" / "1.log"
    os.truncate(log, list(frames(log, CHUNK))[4] + 70)
    assert calls_by_rank(recording) == [CALLS, 4 * CHUNK_ROWS, CALLS, CALLS]
    assert_named(recording, "raw/1.log ends early")
    check_otf2(recording, partial=True)


@pytest.mark.parametrize("rank", [0, 3])
@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda log: log.unlink(), "is missing"),
        (lambda log: log.write_bytes(b""), "is empty"),
        (lambda log: log.write_bytes(bytes(100000)), "is damaged at its start"),
        (lambda log: (log.unlink(), os.mkfifo(log)), "cannot be read"),
        (lambda log: shutil.copy(log.with_name("1.log"), log), "is that of rank 1"),
    ],
    ids=["missing", "empty", "zeros", "pipe", "misnamed"],
)
def test_a_lost_rank_costs_that_rank(recording, rank, spoil, words):
    spoil(recording / "raw" / f"{rank}.log")
    assert calls_by_rank(recording) == [0 if other == rank else CALLS for other in range(RANKS)]
    assert_named(recording, f"raw/{rank}.log {words}")
    check_otf2(recording, partial=True)


def test_totals_outlive_damage_to_one_of_their_copies(tmp_path):
    log = generate(tmp_path / "run", "--profile") / "raw" / "1.log"
    outcomes = [("has a damaged copy of its totals", RANKS), ("has damaged totals", RANKS - 1)]
    for offset, (words, ranks) in zip(frames(log, TOTALS), outcomes, strict=True):
        flip(log, offset + HEADER.size + 20)
        result = assert_named(tmp_path / "run", f"raw/1.log {words}")
        assert sum(function["calls"] for function in result["functions"]) == ranks * CALLS


def test_a_lost_live_file_is_named(tmp_path):
    (generate(tmp_path / "run", "--killed") / "raw" / "1.live").unlink()
    assert_named(tmp_path / "run", "raw/1.live is missing")


def test_damaged_names_are_left_out(recording):
    flip(recording / "raw" / "names", HEADER.size + 20)
    assert calls_by_rank(recording) == [CALLS] * RANKS


def test_files_copied_together_are_one_run_and_those_of_another_are_left_out(default_mpi, tmp_path):
    program = default_mpi.compile("names/callers.c", "-O2")
    for name in ("first", "second"):
        default_mpi.record(tmp_path / name, program)
    gathered = tmp_path / "gathered" / "raw"
    gathered.mkdir(parents=True)
    for log in ("0.log", "1.log"):
        shutil.copy(tmp_path / "first" / "raw" / log, gathered)
    assert rankline("dump", gathered.parent).stdout == rankline("dump", tmp_path / "first").stdout
    assert report(gathered)["run"]["complete"] is True

    shutil.copy(tmp_path / "second" / "raw" / "1.log", gathered)
    result = assert_named(gathered.parent, "raw/1.log belongs to another run")
    assert {function["name"]: function["calls"] for function in result["functions"]}["MPI_Barrier"] == 2


@pytest.mark.parametrize("command", ["report", "export", "dump", "status"])
def test_a_newer_format_is_refused(recording, command):
    for log in (recording / "raw").glob("*.log"):
        data = bytearray(log.read_bytes())
        for offset in frames(log):
            struct.pack_into("<H", data, offset + 4, 2)
        log.write_bytes(data)
    errors = rankline(command, recording, status=1).stderr
    assert "format version 2" in errors and "newer Rankline" in errors


@pytest.mark.parametrize("command", ["report", "export", "dump", "status"])
def test_what_is_not_a_recording_is_called_so(tmp_path, command):
    (tmp_path / "empty").mkdir()
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "0.log").write_text("the output of some job\n" * 10)
    for name in ("absent", "empty", "logs", "logs/0.log"):
        result = rankline(command, tmp_path / name, status=1)
        assert f"{tmp_path / name} is not a recording" in result.stderr and result.stdout == ""
