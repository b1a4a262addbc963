"""What the tests of `rankline export` share: synthetic recordings, and independent readers of its results."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

import otf2
from harness import BUILD, RANKLINE, rankline, run


def scene(name, folder, ranks=2, steps=10):
    """Writes one of the recordings of tests/export/export_scenes.c."""
    run([BUILD / "tests" / "export" / "export_scenes", name, folder / name, ranks, steps])
    return folder / name


def export(recording, *options):
    """Exports into a new folder, and returns that."""
    archive = Path(tempfile.mkdtemp(dir=recording.parent)) / "otf2"
    rankline("export", recording, "-o", archive, *options)
    return archive


def export_in_parallel(mpi, processes, *arguments, **options):
    # MPI libraries leave memory allocated, which a sanitised build would report.
    leaks = {"LSAN_OPTIONS": "detect_leaks=0"}
    return run([*mpi.launcher(processes), RANKLINE, "export", *arguments], env=leaks, **options)


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Events(list):
    """An archive's events by rank and then time, as python3-otf2 reads them; and its `definitions`."""

    def of(self, kind):
        return [event for event in self if event.kind == kind]

    def enters(self, name):
        return [event for event in self.of("Enter") if event.region.name == name]

    def spans(self, name):
        ends = [event.time for event in self.of("Leave") if event.region.name == name]
        return [(enter.time, end) for enter, end in zip(self.enters(name), ends)]


def events(archive):
    found = Events()
    with otf2.reader.open(str(archive / "traces.otf2")) as trace:
        found.definitions = trace.definitions
        for location, event in trace.events:
            fields = {name: getattr(event, name) for name in dir(event) if not name.startswith("_")}
            fields["attributes"] = {key.name: value for key, value in (event.attributes or {}).items()}
            rank = int(location.group.name.removeprefix("MPI Rank "))
            found.append(SimpleNamespace(**fields, kind=type(event).__name__, rank=rank))
    found.sort(key=lambda event: event.rank)
    return found


def arrows(archive):
    """How many messages ViTE draws."""
    picture = archive.parent / "vite.svg"
    settings = {"QT_QPA_PLATFORM": "offscreen", "HOME": archive.parent, "XDG_RUNTIME_DIR": archive.parent}
    run(["vite", "-f", archive / "traces.otf2", "-e", picture], env=settings, cwd=archive.parent)
    return picture.read_text().count("<line")
