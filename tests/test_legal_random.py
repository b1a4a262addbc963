"""Random legal programs against their own ledgers. TEST_SEEDS=200 runs more of them."""

import os
from collections import defaultdict

import pytest
from conformance import MODES, Expected, calls_of, check_archive, check_summary, record_case
from harness import report


def read_ledgers(folder, ranks):
    functions, traffic = defaultdict(lambda: (0, 0, 0)), defaultdict(lambda: (0, 0))
    for rank in range(ranks):
        for line in (folder / f"ledger.{rank}").read_text().splitlines():
            kind, *words = line.split()
            if kind == "call":
                table, key, added = functions, words[0].removeprefix("MPI_"), (1, int(words[1]), int(words[2]))
            else:
                table, key, added = traffic, (int(words[0]), int(words[1])), (1, int(words[2]))
            table[key] = tuple(map(sum, zip(table[key], added)))
    return Expected(dict(functions), dict(traffic), ranks=ranks)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 3))))
def test_recording_agrees_with_the_ledger(mpi, tmp_path, seed):
    # Ranks that outnumber the cores take a time slice for each step.
    ranks, steps = [(2, 1500), (3, 150), (4, 100)][seed % 3]
    for mode in MODES:
        record_case(mpi, tmp_path / mode, mpi.compile("legal/random.c"), "run", seed, steps, ranks=ranks, mode=mode)
        expected, summary = read_ledgers(tmp_path, ranks), report(tmp_path / mode)
        check_summary(summary, expected)
        assert calls_of(summary).keys() - expected.functions.keys() == {"Init", "Comm_rank", "Comm_size", "Finalize"}
    check_archive(tmp_path / "trace", summary, expected)
