"""Makes the k-th OpenCL call or allocation go wrong, for each k, and checks every result.

Runs under process/programs' layer, and prints a JSON line for each injection point. process/test_faults.py judges
how those calls were routed.
"""

import argparse
import ctypes
import itertools
import json
import os
import signal
import traceback

import numpy as np
from harness import LIBC, LOG, WARNINGS, succeed_on_the_device
from scenarios import SETS

LIBC.injected_faults.restype = ctypes.c_char_p
SECONDS_BEFORE_HANG = 120


def try_point(scenario, fault, at, calls):
    """Returns whether the first call got as far as that point."""
    signal.alarm(SECONDS_BEFORE_HANG)
    warnings = len(WARNINGS)
    LIBC.inject_faults(fault.encode(), at.encode())
    try:
        records = [scenario.run()]
        if LIBC.injected_faults():
            records += [scenario.run() for _ in range(calls - 1)]
    except AssertionError as error:
        raise AssertionError(f"{fault} at {at} in {scenario}") from error
    struck = LIBC.injected_faults().decode().split()
    LIBC.inject_faults(b"", b"")
    if struck:
        point = {"scenario": str(scenario), "fault": fault, "at": at, "struck": struck}
        print(json.dumps(point | {"calls": records, "warnings": WARNINGS[warnings:]}), flush=True)
    return bool(struck)


def in_this_process(scenario, fault, at):
    reached = try_point(scenario, fault, at, 1)
    assert succeed_on_the_device()["route"] == "gpu", f"the device is lost after {fault} at {at} in {scenario}"
    return reached


def in_a_child(scenario, fault, at, warm, calls):
    """For faults that last for the life of a process. The parent never opens the device."""
    not_reached = 3
    LOG.skip_to_end()  # Past what earlier children wrote.
    if (child := os.fork()) == 0:
        status = 1
        try:
            if warm:
                assert scenario.run()["route"] == "gpu"
            status = 0 if try_point(scenario, fault, at, calls) else not_reached
        except BaseException:
            traceback.print_exc()
        LIBC.exit(status)  # With the driver's exit handlers.
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, not_reached), f"status {status} after {fault} at {at} in {scenario}"
    return status == 0


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--faults", nargs="+", required=True, help="as in FAULT; with a + they last")
    parser.add_argument("--then", help="after the fault, which allocation fails, as in FAIL_AT")
    parser.add_argument("--stride", type=int, default=1)
    parser.add_argument("--most", type=int, help="points for each scenario and fault")
    parser.add_argument("--fork", choices=["cold", "warm"], help="a process for each point, new or after one call")
    parser.add_argument("--calls", type=int, default=1, help="in each such process")
    options = parser.parse_args()
    np.seterr(all="ignore")

    scenarios = [scenario for name in options.sets for scenario in SETS[name]]
    for number, (scenario, fault) in enumerate(itertools.product(scenarios, options.faults)):
        if not options.fork:
            assert scenario.run()["route"] == "gpu", scenario
            succeed_on_the_device()
        kind = fault.removesuffix("+")
        for point in itertools.islice(itertools.count(1 + number % options.stride, options.stride), options.most):
            at = f"{point}{fault.removeprefix(kind)}" + (f",{options.then}" if options.then else "")
            if options.fork:
                reached = in_a_child(scenario, kind, at, options.fork == "warm", options.calls)
            else:
                reached = in_this_process(scenario, kind, at)
            if not reached:
                break


if __name__ == "__main__":
    main()
