"""A long run holds no more at its end than after its warm-up."""

import json
import os

from conftest import PROGRAMS, SANITIZERS

WARM_UP = 2400
CALLS = int(os.environ.get("ENDURANCE_CALLS", 100_000))
# Room for the allocator's caches. Its smallest block is 32 bytes, so a leak in one routine of the six would show.
GROWTH = {"descriptors": 0, "threads": 0, "mappings": 2, "heap_bytes": 384 << 10, "resident_bytes": 2 << 20}


def test_memory_descriptors_and_threads_stay_flat(run):
    result = run(PROGRAMS / "endurance", WARM_UP, CALLS, BLASTOFF_LOG="summary", POCL_MAX_WORK_GROUP_SIZE=1)
    print(result.stdout)
    [summary] = result.of_type("summary")
    routines = summary["routines"].values()
    assert (len(routines), result.warnings) == (24, [])
    assert sum(totals["gpu_calls"] for totals in routines) == WARM_UP + CALLS
    assert sum(totals["cpu_calls"] for totals in routines) == 0

    warm, last = map(json.loads, result.stdout.splitlines())
    # A sanitizer's allocator holds freed memory back.
    for holding in ["descriptors", "threads"] if SANITIZERS else GROWTH:
        assert last[holding] - warm[holding] <= GROWTH[holding], (warm, last)
