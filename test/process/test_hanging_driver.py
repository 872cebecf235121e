"""A driver that hangs as it builds kernels. Each test sleeps through the minute that a driver is given."""

import pytest
from conftest import FAULTY_PRELOAD
from reference_runs import ONLY_IF_EXHAUSTIVE

pytestmark = ONLY_IF_EXHAUSTIVE

LATE = "the device is late in starting"
WARNING = "the driver has not built a kernel in 60 s; calls stay on the CPU until it does"
SETTINGS = {"LD_PRELOAD": FAULTY_PRELOAD, "BLASTOFF_DEVICE": "pocl", "POCL_MAX_WORK_GROUP_SIZE": 1, "timeout": 100}
MULTIPLY = """
import os, threading, time, numpy as np
def multiply(dtype):
    assert (np.ones((200, 150), dtype) @ np.ones((150, 200), dtype) == 150).all()
"""
# NumPy's own sdot stays on the CPU, so that the first kernels are GEMM's.
GEMM_ONLY = SETTINGS | {"BLASTOFF_MODE": None, "BLASTOFF_THRESHOLD": 100}


@pytest.fixture(autouse=True)
def warm_cache(python):
    script = MULTIPLY + "multiply('d'); multiply('f')"
    assert python(script, **GEMM_ONLY | {"timeout": 600}).routes == ["gpu", "gpu"]


@pytest.mark.parametrize(("function", "helper"), [("clCreateProgramWithBinary", 1), ("clBuildProgram", 0)])
def test_calls_go_to_the_cpu_with_one_warning(python, function, helper):
    script = MULTIPLY + "multiply('d'); multiply('d'); multiply('f')"
    result = python(script, **GEMM_ONLY, HANG_IN=function, BLASTOFF_HELPER=helper)
    assert (result.reasons, result.warnings) == ([LATE] * 3, [WARNING])


def test_a_call_whose_kernels_are_loaded_does_not_queue_for_ever(python):
    script = """
multiply('d')
os.environ["HANG_IN"] = "clBuildProgram"
threading.Thread(target=multiply, args='f').start()
time.sleep(5)
multiply('d')
"""
    result = python(MULTIPLY + script, **GEMM_ONLY)
    assert (result.routes, result.warnings) == (["gpu", "cpu", "cpu"], [WARNING])


def test_the_program_can_exit(python):
    script = """
multiply('d')
os.environ["HANG_IN"] = "clBuildProgram"
threading.Thread(target=multiply, args='f', daemon=True).start()
time.sleep(5)
"""
    assert python(MULTIPLY + script, **GEMM_ONLY).routes[0] == "gpu"


def test_a_calibration_in_the_program_gives_up(python, tmp_path):
    settings = {"BLASTOFF_MODE": None, "BLASTOFF_START_UP": "ignore", "BLASTOFF_CACHE_DIR": tmp_path / "cache"}
    script = MULTIPLY + "multiply('d'); multiply('d')"
    result = python(script, **SETTINGS | settings, HANG_IN="clBuildProgram", BLASTOFF_HELPER=0)
    assert (result.routes, result.warnings) == (["cpu"] * 2, [WARNING])
