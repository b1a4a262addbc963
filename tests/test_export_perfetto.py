"""`rankline export --format perfetto`, decoded by protoc. tests/export/export_scenes.c fixes the contents."""

import ast
import re
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest
from export_tools import events, export, scene
from harness import RANKLINE, TESTS, rankline, run, start


def decode(path):
    """The packets as nested dictionaries. Arguments, the one field that we repeat, are a list."""
    protoc = 'protoc --decode=Trace -I "$1" "$1/trace_subset.proto" <"$2"'
    stack = [{}]
    for line in run(["sh", "-c", protoc, "-", TESTS / "export", path]).stdout.splitlines():
        name, _, value = line.strip().partition(" ")
        assert not name[0].isdigit(), "a field that the schema lacks"
        if name == "}":
            stack.pop()
        elif value != "{":
            stack[-1][name[:-1]] = value if value.isalpha() else ast.literal_eval(value)
        elif name in ("packet", "argument"):
            stack[-1].setdefault(name, []).append(inner := {})
            stack.append(inner)
        else:
            stack.append(stack[-1].setdefault(name, {}))
    return stack[0]["packet"]


class Trace:
    """Reads a trace as Perfetto would, failing on anything that is undefined, unbalanced or backwards."""

    def __init__(self, recording, *options):
        self.tracks, self.texts, self.events = {}, defaultdict(dict), []
        packets = decode(rankline("export", recording, "--format", "perfetto", *options).stdout.strip())
        assert packets[0]["flags"] == 1 and {packet["sequence"] for packet in packets} == {1}
        for packet in packets:
            for table, entry in packet.get("interned", {}).items():
                self.texts[table][entry["number"]] = entry["text"]
            if track := packet.get("track"):
                assert self.tracks.setdefault(track["uuid"], track) is track
            if event := packet.get("event"):
                self.events.append(self.resolve(packet, event))
        self.events.sort(key=lambda event: event.time)
        self.slices, self.flows = self.pair()

    def resolve(self, packet, event):
        assert "name" not in event or packet["flags"] == 2
        arguments = {
            self.texts["argument_name"][argument["name"]]: (
                argument["number"] if "number" in argument else self.texts["argument_text"][argument["text"]]
            )
            for argument in event.get("argument", [])
        }
        name = self.texts["event_name"][event["name"]] if "name" in event else None
        track = self.tracks[event["track"]]
        where = track.get("thread", track)["name"]
        return SimpleNamespace(**event | {"name": name, "time": packet["timestamp"], "where": where, "args": arguments})

    def pair(self):
        slices, flows, stacks, started = [], [], defaultdict(list), {}
        for event in self.events:
            if event.type == "BEGIN":
                stacks[event.track].append(event)
                slices.append(event)
            elif event.type == "END":
                stacks[event.track].pop().end = event.time
            elif event.type == "INSTANT":
                event.inside = stacks[event.track][-1]
                if event.name == "send":
                    assert started.setdefault(event.flow, event) is event
                else:
                    flows.append((started.pop(event.flow_end).inside, event.inside))
        assert not started and not any(stacks.values())
        return slices, flows

    def named(self, name):
        return [one for one in self.slices if one.name == name]


def test_calls_and_flows(tmp_path):
    trace = Trace(scene("ring", tmp_path, ranks=3))
    counts = {"solve": 3, "MPI_Irecv": 30, "MPI_Send": 30, "MPI_Wait": 30, "MPI_Allreduce": 33}
    assert Counter(one.name for one in trace.slices) == counts
    first = trace.named("MPI_Send")[0]
    assert (first.where, first.time, first.end) == ("Rank 0, thread 0", 1200000, 1210000)
    assert first.args == {"source": "main (scene.c:10)", "peer": 1, "tag": 7, "bytes": 8, "on": "MPI_COMM_WORLD"}
    assert len(trace.flows) == 30
    for send, wait in trace.flows:
        assert (send.name, wait.name, wait.end - send.time) == ("MPI_Send", "MPI_Wait", 1200000)
        assert wait.where == f"Rank {send.args['peer']}, thread 0"


@pytest.mark.parametrize("options", [["--from", "3.25ms", "--to", "7.52ms"], ["--ranks", "1-2", "--from", "2ms"]])
def test_window_is_the_same_as_in_otf2(tmp_path, options):
    recording = scene("ring", tmp_path, ranks=4)
    trace, archive = Trace(recording, *options), events(export(recording, *options))
    for name in "solve", "MPI_Irecv", "MPI_Send", "MPI_Wait", "MPI_Allreduce":
        assert sorted((one.time, one.end) for one in trace.named(name)) == sorted(archive.spans(name)) != []
    assert sorted(send.time for send, _ in trace.flows) == sorted(e.time for e in archive.of("MpiSend")) != []


def test_flows_point_forward_between_hosts(tmp_path):
    assert [(a.name, b.name) for a, b in Trace(scene("hosts", tmp_path)).flows] == [("MPI_Send", "MPI_Recv")] * 10


def test_a_track_for_each_thread(tmp_path):
    trace = Trace(scene("threads", tmp_path))
    assert {wait.where for _, wait in trace.flows} == {f"Rank 0, thread {thread}" for thread in range(10)}
    assert len({track["thread"]["tid"] for track in trace.tracks.values() if "thread" in track}) == 11


def test_counters_and_polls(tmp_path):
    trace = Trace(scene("oddities", tmp_path))
    readings = [(e.where, e.time, e.value) for e in trace.events if e.type == "COUNTER"]
    assert readings == [("resident memory", 5000, 10000), ("resident memory", 20500, 41000)]
    assert [(one.end - one.time, one.args["calls"]) for one in trace.named("MPI_Test")] == [(3000, 100)]
    assert [one.args.get("continued") for one in trace.named("MPI_Finalize")] == [None, 1]
    assert trace.named("write")[0].args == {"source": "main (scene.c:80)", "bytes": 4096, "on": "/data/out.txt"}


def test_unfinished_calls(tmp_path):
    stuck = Trace(scene("killed", tmp_path)).named("MPI_Recv")
    assert [(one.args["unfinished"], one.args["peer"], one.args["tag"]) for one in stuck] == [(1, 1, 9), (1, 0, 9)]


def test_too_large_for_a_browser_is_said_first(tmp_path):
    recording = scene("ring", tmp_path, steps=1000000)
    with start([RANKLINE, "export", recording, "--format", "perfetto", "-o", "/dev/null"]) as process:
        message = process.stderr.readline()
        process.terminate()
    begin, end = map(float, re.search(r"browser.*--from (\S+) --to (\S+)", message).groups())
    assert 0 <= begin < end <= 1002 and end - begin < 700
