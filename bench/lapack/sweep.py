"""The sweep's LAPACK: each timed routine at its entry point, beside the OpenBLAS of SciPy's wheel."""

import argparse
import ctypes
import random
import tempfile
from pathlib import Path

from bench.common.cases import Case, is_named
from bench.device.limits import Device
from bench.lapack.contenders import Lapack, LoggedBlastoff, wheel_openblas
from bench.lapack.entry import time_contender
from bench.lapack.problems import GENERALIZED, RECTANGULAR, TIMED_ROUTINES, LapackProblem, flags_of
from bench.lapack.residuals import is_acceptable
from bench.results.recorder import Recorder
from bench.results.result import Result
from testkit.lapack import SPECTRAL_DRIVERS

SIZE, SPECTRAL_SIZE = 3001, 1501
OPERATIONS_OF_SHAPE = {
    "odd": set(TIMED_ROUTINES.values()),
    "tall": {*RECTANGULAR, "orgqr", "ormqr"},
    "wide": set(RECTANGULAR),
}
# With vectors, the CPU would take most of the sweep's time over these. The other drivers cover that job.
VALUES_ONLY = ("syev", "gesvd")
MOST_CALLS = 5


def draw(seed: int, routine: str, shape_class: str) -> Case:
    generator, operation = random.Random(f"{seed} {routine} {shape_class}"), TIMED_ROUTINES[routine]
    size = SPECTRAL_SIZE if operation in (*SPECTRAL_DRIVERS, *GENERALIZED, "gelss") else SIZE
    longer, shorter = 4 * size + 1, size // 4 | 1
    m, n = {"odd": (size, size), "tall": (longer, shorter), "wide": (shorter, longer)}[shape_class]
    trans = generator.choice("NT")
    side, uplo = generator.choice("LR"), generator.choice("LU")
    with_vectors = operation not in VALUES_ONLY
    return Case(routine, m, n, n, trans, side, uplo, with_vectors=with_vectors, shape_class=shape_class)


def lapack_cases(seed: int, names: list[str], shape_classes: list[str]) -> list[Case]:
    return [
        draw(seed, routine, shape_class)
        for routine, operation in TIMED_ROUTINES.items()
        if is_named(routine, names) or operation in names
        for shape_class in shape_classes
        if operation in OPERATIONS_OF_SHAPE.get(shape_class, ())
    ]


def measure(case: Case, ours: LoggedBlastoff, peers: list[Lapack], seconds: float) -> Result:
    problem = LapackProblem(case)
    timing = time_contender(ours, problem, MOST_CALLS, seconds)
    flags, right = "".join(flags_of(case).values()), is_acceptable(problem, timing.residual)
    result = Result("lapack", case.routine, case.shape_class, [case.m, case.n], flags, timing.seconds, right)
    result.note_route(ours.new_records(problem))
    for peer in peers:
        timing = time_contender(peer, problem, MOST_CALLS, seconds)
        result.peer_seconds[peer.name] = timing.seconds
        if not is_acceptable(problem, timing.residual):
            result.notes.append(f"{peer.name} is wrong")
    return result


def compare(cases: list[Case], arguments: argparse.Namespace, device: Device, recorder: Recorder) -> None:
    peers = [Lapack("OpenBLAS", ctypes.CDLL(wheel_openblas()))] if "OpenBLAS" in arguments.peers else []
    with tempfile.TemporaryDirectory() as scratch:
        ours = LoggedBlastoff(arguments.build, Path(scratch) / "gpu", "gpu", "all")
        for case in recorder.within_budget("LAPACK at the entry point, in mode gpu, warm", cases):
            try:
                result = measure(case, ours, peers, arguments.seconds)
            except ArithmeticError as error:
                recorder.add_failure(str(error))
            else:
                result.device = device.name
                recorder.add(result)
