"""The sweep's shapes through NumPy and SciPy: here as they are, and in a child process under the preload."""

import argparse
import pickle
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.linalg  # type: ignore[import-untyped]
from bench.common.cases import Case
from bench.common.libraries import preloaded
from bench.common.timing import SPINNING
from bench.device.limits import Device
from bench.level3.check import Check
from bench.level3.host_to_host import time_blastoff
from bench.level3.peers import Peers
from bench.level3.problems import Problem
from bench.results.recorder import Recorder
from bench.results.result import Result
from testkit.calls import Array, Call
from testkit.log import CallLog

EXPRESSIONS = {"gemm": "a @ b", "syrk": "a.T @ a", "trsm": "solve_triangular"}


def numpy_cases(cases: list[Case]) -> list[Case]:
    """The cases that an expression can make, without the options that it cannot express."""
    return [
        replace(
            case,
            m=case.n if case.operation == "trsm" and case.side == "R" else case.m,
            n=case.m if case.operation == "trsm" and case.side == "R" else case.n,
            side="L",
            transposes="NN" if case.rank else case.transposes.replace("C", "T"),
            alpha=1.0,
            beta=0.0,
            fresh_output=True,
            huge_pages=True,
        )
        for case in cases
        # A tall solve has its triangle on the right. On the left, it is the wide one.
        if case.operation in EXPRESSIONS and (case.operation, case.shape_class) != ("trsm", "tall")
    ]


def evaluate(problem: Problem) -> Array:
    """NumPy's arrays are row-major, so a product is that of the transposes."""
    case = problem.case
    if case.operation == "trsm":
        options = {"trans": case.transposes[0], "lower": case.uplo == "L", "unit_diagonal": case.diagonal == "U"}
        a, b = problem.inputs[0], problem.given_c
        return np.asarray(scipy.linalg.solve_triangular(a, b, check_finite=False, **options))
    if case.operation == "syrk":
        a = problem.inputs[0].T
        return np.asarray(a.T @ a).T
    b, a = (each.T if flag == "N" else each for flag, each in zip(case.transposes, problem.inputs, strict=True))
    return np.asarray(a @ b).T


class Numpy:
    name = "OpenBLAS"  # The wheels' BLAS, where there is no preload.

    def takes(self, case: Case) -> bool:
        return True

    def bind(self, problem: Problem) -> Call:
        problem.c = np.empty(0)  # So that freeing the last result is not timed.
        return lambda: setattr(problem, "c", evaluate(problem))


def serve(log: CallLog, seconds: float) -> None:
    """The child's work: a result for each case that it is sent."""
    while True:
        try:
            problem = Problem(pickle.load(sys.stdin.buffer))
        except EOFError:
            return
        with problem.with_diagonal():
            result = time_blastoff(Numpy(), log, problem, Check(problem), seconds)
        result.part, result.options = "numpy", f"{EXPRESSIONS[problem.case.operation]} {problem.flags}"
        SPINNING.wait()
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.flush()


def compare(
    cases: list[Case], arguments: argparse.Namespace, device: Device, recorder: Recorder, plain: dict[str, str]
) -> None:
    peers = Peers([Numpy()] if Numpy.name in arguments.peers else [], arguments)
    with tempfile.TemporaryDirectory() as scratch:
        log = CallLog(Path(scratch) / "numpy.jsonl")
        preload = preloaded(plain, arguments.build, **log.settings(), start_up="ignore")
        command = [sys.executable, "-m", __name__, str(log.path), str(arguments.seconds)]
        with subprocess.Popen(command, env=preload, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdin and child.stdout
            for case in recorder.within_budget("Whole NumPy and SciPy calls, warm", numpy_cases(cases)):
                peers.warm_up(case)
                problem = Problem(case)
                with problem.with_diagonal():
                    check = Check(problem)
                    SPINNING.wait()
                    pickle.dump(case, child.stdin)
                    child.stdin.flush()
                    result: Result = pickle.load(child.stdout)
                    peers.time(problem, check, result)
                device.add_limits(result, case)
                recorder.add(result)


if __name__ == "__main__":
    serve(CallLog(Path(sys.argv[1])), float(sys.argv[2]))
