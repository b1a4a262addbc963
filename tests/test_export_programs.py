"""`rankline export` to OTF2 on real runs: the kinds of tests/programs/export_kinds.c, and LAMMPS."""

import re
import shutil
from collections import Counter

import pytest
from export_tools import arrows, events, export, export_in_parallel, tree
from harness import ROOT, check_otf2, line_of, report, run


@pytest.fixture
def record(default_mpi, tmp_path):
    def record_kind(kind):
        default_mpi.record(tmp_path / kind, default_mpi.compile("export_kinds.c"), kind, ranks=3, cwd=tmp_path)
        return tmp_path / kind

    return record_kind


def test_peers_count_within_their_communicator(record):
    recording = record("reversed")
    for viewer in "vampir", "vite", "pipit", "scalasca":
        assert check_otf2(recording, "--viewer", viewer)["traffic"] == {"0>1": [1, 4], "1>2": [1, 8], "2>0": [1, 12]}
    found = events(export(recording))
    assert [(e.receiver, e.communicator.name) for e in found.of("MpiSend")] == [(n, "backwards") for n in (1, 0, 2)]
    assert [e.kind for e in found if e.rank == 0 and re.match("Comm|MpiColl", e.kind)] == (
        "MpiCollectiveBegin CommCreate MpiCollectiveEnd MpiCollectiveBegin MpiCollectiveEnd "
        "MpiCollectiveBegin CommDestroy MpiCollectiveEnd"
    ).split()
    place = found.enters("MPI_Sendrecv")[0].attributes["SOURCE_CODE_LOCATION"]
    assert place.file.endswith("export_kinds.c")
    assert place.line_number == line_of("export_kinds.c", "MPI_Sendrecv(out, 1 + rank")

    for_vite = export(recording, "--viewer", "vite")
    assert [e.receiver for e in events(for_vite).of("MpiSend")] == [1, 2, 0]
    assert arrows(for_vite) == 3


# (sent, received) on each rank, in integers.
APART = {
    "BARRIER": [(0, 0)] * 3,
    "BCAST": [(0, 2), (6, 2), (0, 2)],
    "GATHER": [(2, 0), (2, 6), (2, 0)],
    "GATHERV": [(1, 0), (2, 6), (3, 0)],
    "SCATTER": [(0, 2), (6, 2), (0, 2)],
    "SCATTERV": [(0, 1), (6, 2), (0, 3)],
    "ALLGATHER": [(6, 6)] * 3,
    "ALLGATHERV": [(3, 6), (6, 6), (9, 6)],
    "ALLTOALL": [(6, 6)] * 3,
    "REDUCE": [(2, 0), (2, 6), (2, 0)],
    "REDUCE_SCATTER": [(6, 3), (6, 6), (6, 9)],
    "SCAN": [(6, 2), (4, 4), (2, 6)],
    "EXSCAN": [(4, 0), (2, 2), (0, 4)],
    "ALLREDUCE": [(6, 6)] * 3,
}
IN_PLACE = APART | {
    "GATHER": [(2, 0), (0, 4), (2, 0)],
    "GATHERV": [(1, 0), (0, 4), (3, 0)],
    "SCATTER": [(0, 2), (4, 0), (0, 2)],
    "SCATTERV": [(0, 1), (4, 0), (0, 3)],
    "ALLGATHER": [(4, 4)] * 3,
    "ALLGATHERV": [(2, 5), (4, 4), (6, 3)],
    "ALLTOALL": [(4, 4)] * 3,
    "REDUCE": [(2, 0), (0, 4), (2, 0)],
    "REDUCE_SCATTER": [(5, 2), (4, 4), (3, 6)],
    "SCAN": [(4, 0), (2, 2), (0, 4)],
    "ALLREDUCE": [(4, 4)] * 3,
}


@pytest.mark.parametrize("kind, expected", [("collectives", APART), ("in-place", IN_PLACE)])
def test_collective_bytes(record, kind, expected):
    recording = record(kind)
    assert check_otf2(recording)["records"]["NON_BLOCKING_COLLECTIVE_COMPLETE"] == 3
    found, counted = events(export(recording)), {}
    for end in found.of("MpiCollectiveEnd") + found.of("NonBlockingCollectiveComplete"):
        name = str(end.collective_op).split(".")[-1]
        counted.setdefault(name, []).append((end.size_sent / 4, end.size_received / 4))
        assert end.root == (1 if re.match("BCAST|GATHER|SCATTER|REDUCE$", name) else 2**32 - 1)
    assert counted == expected


def test_intercommunicator(record):
    recording = record("sides")
    for viewer in "vampir", "vite", "scalasca":
        assert check_otf2(recording, "--viewer", viewer)["traffic"] == {"0>2": [1, 4]}
    archive = export(recording)
    text = run(["otf2-print", "-A", archive / "traces.otf2"]).stdout
    assert len(re.findall("^INTER_COMM ", text, re.M)) == 1, "only the one with traffic"
    ends = re.findall(r"END +(\d) .*BCAST.*Root: (\w+).*Sent: (\d+), Received: (\d+)", text)
    assert sorted(ends) == [("0", "0", "0", "8"), ("1", "SELF", "8", "0"), ("2", "THIS_GROUP", "0", "0")]
    assert len(events(export(recording, "--viewer", "pipit")).of("MpiRecv")) == 1


def test_topology_and_self(record):
    recording = record("grid")
    facts = check_otf2(recording)
    assert facts["traffic"] == {f"{rank}>{rank}": [1, 4] for rank in range(3)}
    assert "ALLGATHER" in facts["collective_bytes"]
    definitions = events(export(recording)).definitions
    (topology,) = definitions.cart_topologies
    assert [dimension.size for dimension in topology.dimensions] == [1, 3]
    assert [(one.rank, *one.coordinates) for one in definitions.cart_coordinates] == [(r, 0, r) for r in range(3)]


def test_one_sided(record, default_mpi):
    recording = record("window")
    check_otf2(recording)
    archive = export(recording)
    found = [e for e in events(archive) if e.rank == 0 and e.kind.startswith("Rma")]
    assert [e.kind.removeprefix("Rma") for e in found] == (
        "CollectiveBegin WinCreate CollectiveEnd CollectiveBegin CollectiveEnd Put Get "
        "CollectiveBegin OpCompleteNonBlocking OpCompleteNonBlocking CollectiveEnd "
        "RequestLock Atomic OpCompleteNonBlocking Put OpCompleteNonBlocking ReleaseLock "
        "GroupSync GroupSync Put OpCompleteNonBlocking GroupSync GroupSync CollectiveBegin WinDestroy CollectiveEnd"
    ).split()
    assert [(e.remote, e.bytes) for e in found if hasattr(e, "bytes")] == [(1, 8), (2, 12), (1, 4), (1, 4)]
    assert list(Counter(e.matching_id for e in found if hasattr(e, "matching_id")).values()) == [2] * 5
    groups = [[member.group.name for member in e.group.members] for e in found if e.kind == "RmaGroupSync"]
    assert groups == [["MPI Rank 2"], ["MPI Rank 1"], ["MPI Rank 1"], ["MPI Rank 2"]]

    export_in_parallel(default_mpi, 2, recording)
    assert tree(recording / "otf2" / "traces") == tree(archive / "traces")


def test_file(record):
    recording = record("file")
    check_otf2(recording)
    found = [e for e in events(export(recording)) if e.rank == 1 and e.kind.startswith("Io")]
    found = [e for e in found if e.handle.io_paradigm.identification == "MPI-IO"]
    assert [e.kind.removeprefix("Io") for e in found] == (
        "CreateHandle OperationBegin OperationComplete OperationBegin OperationIssued OperationComplete DestroyHandle"
    ).split()
    assert [e.bytes_result for e in found if e.kind == "IoOperationComplete"] == [40, 20]
    assert all(e.handle.file.name.endswith("kinds.dat") for e in found)


def test_matched_probes_and_a_cancelled_receive(record):
    facts = check_otf2(record("probes"))
    assert facts["traffic"] == {"0>1": [4, 40]} and facts["open_requests"] == 0
    assert [facts["records"][f"MPI_{kind}"] for kind in ("RECV", "IRECV", "REQUEST_CANCELLED")] == [2, 2, 1]


@pytest.mark.skipif(not shutil.which("lmp"), reason="needs LAMMPS")
def test_lammps(default_mpi, tmp_path):
    if default_mpi.tool("mpiexec") != "mpiexec.openmpi":
        pytest.skip("Debian's LAMMPS uses Debian's Open MPI")
    script = re.sub(r"(?m)^run\s.*", "run 100", (ROOT / "benchmarks" / "in.small-lj").read_text())
    (tmp_path / "in.short").write_text(script)
    recording = tmp_path / "lammps"
    default_mpi.record(recording, "lmp", "-in", "in.short", "-log", "none", cwd=tmp_path)
    facts, summary = check_otf2(recording), report(recording)
    assert facts["traffic"] == {f"{t['from']}>{t['to']}": [t["messages"], t["bytes"]] for t in summary["traffic"]}
    archive = export(recording, "--viewer", "vite")
    assert arrows(archive) == facts["records"]["MPI_SEND"] > 400
    callers = {e.attributes["SOURCE_CODE_LOCATION"].file for e in events(archive).enters("MPI_Send")}
    assert any("CommBrick::forward_comm" in caller for caller in callers)
