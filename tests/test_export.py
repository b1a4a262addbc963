"""`rankline export` on synthetic recordings, whose times and contents tests/export/export_scenes.c fixes."""

import os
import pty
import random
import re
import signal
import time

import pytest
from export_tools import arrows, events, export, export_in_parallel, scene, tree
from harness import BUILD, RANKLINE, check_otf2, rankline, run, start


def test_whole_trace(tmp_path):
    facts = check_otf2(scene("ring", tmp_path, ranks=3))
    assert facts["calls"] == {"solve": 3, "MPI_Irecv": 30, "MPI_Send": 30, "MPI_Wait": 30, "MPI_Allreduce": 33}
    assert facts["traffic"] == {pair: [10, sum(range(8, 18))] for pair in ("0>1", "1>2", "2>0")}
    assert facts["collective_bytes"] == {"ALLREDUCE": [33 * 3 * 8] * 2}
    assert facts["open_requests"] == 0


def test_default_place_is_printed(tmp_path):
    recording = scene("ring", tmp_path)
    assert rankline("export", recording).stdout == f"{recording}/otf2/traces.otf2\n"
    assert arrows(recording / "otf2") == 20
    assert rankline("export", f"{recording}/raw/").stdout == f"{recording}/otf2/traces.otf2\n"


def test_nothing_is_written_into_raw(tmp_path):
    recording = scene("ring", tmp_path)
    before = tree(recording / "raw")
    rankline("export", ".", cwd=recording / "raw")
    assert arrows(recording / "otf2") == 20

    (recording / "raw").rename(tmp_path / "scratch")
    (recording / "raw").symlink_to(tmp_path / "scratch")
    rankline("summarise", recording / "raw")
    assert (recording / "summary.txt").exists()
    assert tree(tmp_path / "scratch") == before


def test_program_has_the_region_that_scalasca_looks_for(tmp_path):
    found = events(export(scene("ring", tmp_path)))
    assert [(e.program_name, *e.program_arguments) for e in found.of("ProgramBegin")] == [("./scene", "ring")] * 2
    assert ("scene", "./scene ring") in [(region.name, region.canonical_name) for region in found.definitions.regions]


def test_polls_continued_calls_metrics_and_odd_requests(tmp_path):
    recording = scene("oddities", tmp_path)
    facts = check_otf2(recording)
    assert facts["calls"]["MPI_Finalize"] == facts["calls"]["MPI call, continued"] == 1
    assert facts["calls"]["a\\x0ab\\xff\\x1b[2J"] == facts["calls"]["inner"] == 1
    assert not [kind for kind in facts["records"] if kind.startswith("MPI_")], "cancelled, or to another job"

    found = events(export(recording))
    assert [(e.time, e.attributes["calls"], e.attributes["inside_ns"]) for e in found.enters("MPI_Test")] == [
        (8000, 100, 3000)
    ]
    assert found.spans("Polling loop") == [(2000, 12000)]
    assert found.spans("MPI_Test") + found.spans("MPI_Iprobe") == [(8000, 11000), (11000, 12000)]
    assert [(e.time, e.stop_time) for e in found.of("BufferFlush")] == [(14000, 15000)]
    assert [(e.time, e.member.name, e.value) for e in found.of("Metric")] == [
        (5000, "resident memory", 10000),
        (20500, "resident memory", 41000),
    ]
    assert [(e.handle.file.name, e.bytes_result) for e in found.of("IoOperationComplete")] == [("/data/out.txt", 4096)]
    assert [(e.attributes["peer"], e.attributes["bytes"]) for e in found.enters("MPI_Isend")] == [(0, 8), (-3, 64)]


def test_killed_run_shows_its_unfinished_calls(tmp_path):
    recording = scene("killed", tmp_path)
    assert check_otf2(recording, partial=True)["records"]["MPI_SEND"] == 1
    assert "MPI_SEND" not in check_otf2(recording, "--viewer", "scalasca")["records"]
    assert "incomplete" in rankline("export", recording).stderr
    found = events(recording / "otf2")
    assert found.spans("MPI_Recv") == [(3000, 1000000)] * 2
    for enter in found.enters("MPI_Recv"):
        wanted = {"unfinished": 1, "peer": 1 - enter.rank, "tag": 9}
        assert wanted.items() <= enter.attributes.items()
        assert enter.attributes["SOURCE_CODE_LOCATION"].line_number == 40


def test_damaged_run_is_consistent(tmp_path):
    recording = scene("chunked", tmp_path, steps=200)
    log = max((path for path in (recording / "raw").rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)
    data = bytearray(log.read_bytes())
    data[len(data) // 2] ^= 0xFF
    log.write_bytes(data)
    facts = check_otf2(recording)
    assert 380 <= facts["calls"]["MPI_Send"] < 400
    assert all(messages >= 180 for messages, _ in facts["traffic"].values())


def test_freed_receive_takes_its_send_with_it(tmp_path):
    facts = check_otf2(scene("freed", tmp_path))
    assert facts["traffic"] == {"0>1": [1, 16]} and facts["open_requests"] == 0


def test_pause(tmp_path):
    recording = scene("paused", tmp_path)
    assert check_otf2(recording)["traffic"] == {"0>1": [2, 1 + 3]}
    archive = export(recording)
    assert [(e.rank, e.time) for e in events(archive).of("MeasurementOnOff")] == [(1, 1500000), (1, 2500000)]
    anchor = run(["otf2-print", "-A", "--silent", archive / "traces.otf2"]).stdout
    assert re.search(r"MPI_COMMUNICATION_COMPLETE\s+Property value +false", anchor)


def test_no_message_arrives_before_it_leaves(tmp_path):
    assert check_otf2(scene("hosts", tmp_path))["traffic"] == {"0>1": [5, 40], "1>0": [5, 40]}


@pytest.mark.parametrize("start_ms", ["3", "3.15", "3.25", "3.35", "3.72"])
def test_window_keeps_the_messages_with_both_sides_in_it(tmp_path, start_ms):
    """Step s sends at s + 1.2 ms, and that message is received by s + 2.4 ms."""
    recording = scene("ring", tmp_path)
    window = ["--from", f"{start_ms}ms", "--to", "7.52ms"]
    steps = [step for step in range(10) if step + 1.21 > float(start_ms) and step + 2.3 < 7.52]
    facts = check_otf2(recording, *window)
    assert facts["traffic"] == {pair: [len(steps), sum(8 + step for step in steps)] for pair in ("0>1", "1>0")}
    found = events(export(recording, *window))
    edges = round(float(start_ms) * 1e6), 7520000
    assert found.spans("solve") == [edges] * 2
    assert (min(e.time for e in found), max(e.time for e in found)) == edges


@pytest.mark.parametrize("pattern", ["halo", "sendrecv", "irregular"])
def test_any_window_of_a_run_on_several_hosts_is_consistent(tmp_path, pattern):
    recording, chance = tmp_path / pattern, random.Random(pattern)
    sizes = ["--ranks", 6, "--ranks-per-host", 2, "--calls", 1500]
    run([BUILD / "tests" / "generate-recording", recording, "--pattern", pattern, *sizes])
    whole = check_otf2(recording)["traffic"]
    length = max(event.time for event in events(export(recording)))
    for ranks in "0-5", "0-5", "0-5", "1-4":
        begin = chance.randrange(length // 2)
        window = ["--from", f"{begin}ns", "--to", f"{begin + chance.randrange(length // 8, length // 2)}ns"]
        part = check_otf2(recording, *window, "--ranks", ranks)["traffic"]
        assert part and all(messages < whole[pair][0] for pair, (messages, _) in part.items())


def test_chosen_ranks(tmp_path):
    recording = scene("ring", tmp_path, ranks=4)
    facts = check_otf2(recording, "--ranks", "1-2")
    assert facts["traffic"] == {"1>2": [10, 125]}
    assert facts["calls"]["MPI_Send"] == 20 and not facts["collective_bytes"] and not facts["open_requests"]
    lone = [e.attributes.get("peer") for e in events(export(recording, "--ranks", "1-2")).enters("MPI_Send")]
    assert sorted(lone, key=str) == [3] * 10 + [None] * 10


def test_more_threads_than_descriptors(tmp_path):
    recording = scene("threads", tmp_path, steps=100)
    run(["sh", "-c", 'ulimit -n 32 && exec "$@"', "-", RANKLINE, "export", recording, "-o", tmp_path / "few"])
    assert tree(tmp_path / "few" / "traces") == tree(export(recording) / "traces")
    facts = check_otf2(recording)
    assert facts["locations"] == 101 and facts["traffic"] == {"1>0": [100, sum(range(8, 108))]}


def test_parallel_export_writes_the_same_archive(mpi, tmp_path):
    recording = scene("ring", tmp_path, ranks=7)
    result = export_in_parallel(mpi, 3, recording, "--from", "2ms")
    assert result.stdout == f"{recording}/otf2/traces.otf2\n"
    parallel, serial = tree(recording / "otf2"), tree(export(recording, "--from", "2ms"))
    del parallel["traces.otf2"], serial["traces.otf2"]  # each has its own random identifier
    assert parallel == serial
    run(["otf2-print", "--silent", "-Werror", recording / "otf2" / "traces.otf2"])


def test_parallel_refusal_is_said_once(default_mpi, tmp_path):
    result = export_in_parallel(default_mpi, 2, scene("profile", tmp_path), status=1)
    assert result.stderr.count("profile mode") == 1


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"SLURM_PROCID": 0, "SLURM_NTASKS": 64},
        {"SLURM_PROCID": 0, "SLURM_NTASKS": 64, "SLURM_STEP_NUM_TASKS": 1, "PMI_RANK": 0, "PMI_SIZE": 1},
    ],
)
def test_serial_export_loads_no_mpi(tmp_path, variables):
    result = rankline("export", scene("ring", tmp_path), env=variables | {"LD_DEBUG": "files"})
    assert "libc.so" in result.stderr and "libmpi" not in result.stderr


@pytest.mark.parametrize("stranger", ["thesis.tex", "traces/thesis.tex"])
def test_other_folders_are_never_replaced(tmp_path, stranger):
    recording = scene("ring", tmp_path)
    archive = export(recording)
    (archive / stranger).write_text("years of work")
    before = tree(archive)
    assert "thesis.tex" in rankline("export", recording, "-o", archive, status=1).stderr
    assert tree(archive) == before


def test_places_as_people_name_them(tmp_path):
    recording = scene("ring", tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("empty")
    for given, folder, here in [
        ("new/with space/", "new/with space", "."),
        ("named/traces.otf2", "named", "."),
        (".", "empty", "empty"),
        (".", "empty", "empty"),
        ("link", "empty", "."),
    ]:
        rankline("export", recording, "-o", given, cwd=tmp_path / here)
        assert sorted(os.listdir(tmp_path / folder)) == ["traces", "traces.def", "traces.otf2"]
    assert (tmp_path / "link").is_symlink() and not list(tmp_path.rglob(".rankline*"))


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    return scene("ring", tmp_path_factory.mktemp("long"), steps=300000)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_export_harms_no_earlier_one(long_recording, tmp_path, number):
    archive = tmp_path / "otf2"
    rankline("export", long_recording, "-o", archive, "--to", "5ms")
    before = tree(archive)
    with start([RANKLINE, "export", long_recording, "-o", archive]) as process:
        while process.poll() is None and not list(tmp_path.glob(".rankline*/new/traces/*.evt")):
            time.sleep(0.001)
        process.send_signal(number)
        assert process.wait() == -number
    assert tree(archive) == before
    if number == signal.SIGKILL:
        rankline("export", long_recording, "-o", archive, "--to", "5ms")
    assert os.listdir(tmp_path) == ["otf2"]


@pytest.mark.parametrize("options", [[], ["--to", "1s"]], ids=["while writing", "on closing"])
def test_failed_write_leaves_nothing(long_recording, tmp_path, options):
    limited = ["sh", "-c", 'ulimit -f 64 && exec "$@"', "-", RANKLINE]
    result = run([*limited, "export", long_recording, "-o", tmp_path / "otf2", *options], status=1)
    assert "too large" in result.stderr and result.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == []


def test_progress_shows_on_a_terminal(long_recording, tmp_path):
    terminal, attached = pty.openpty()
    with start([RANKLINE, "export", long_recording, "-o", tmp_path / "otf2"], stderr=attached) as process:
        while process.poll() is None and not list(tmp_path.glob(".rankline*/new/traces/*.evt")):
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)  # makes the work long on any machine
        time.sleep(0.6)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0
    os.close(attached)
    assert re.search(rb"Writing OTF2: \d+%", os.read(terminal, 4096))
    os.close(terminal)


@pytest.mark.parametrize("options", [[], ["--format", "perfetto"]])
def test_profile_is_refused(tmp_path, options):
    recording = scene("profile", tmp_path)
    assert "RANKLINE_MODE=trace" in rankline("export", recording, *options, status=1).stderr
    assert os.listdir(recording) == ["raw"]


@pytest.mark.parametrize(
    "options", ["--viewer paraver", "--format json", "-o -", "-o /dev/stdout", "--format=perfetto --viewer=vite"]
)
def test_wrong_usage(tmp_path, options):
    assert rankline("export", tmp_path, *options.split(), status=2).stderr
