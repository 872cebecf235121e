"""Sixteen equal tasks in a pool with a worker for each core, and one BLAS thread for each worker."""

import concurrent.futures
import copy
import os
from collections.abc import Callable

import numpy as np
from bench.programs.job import Array, Inputs, Job, Results
from bench.programs.jobs.numpy_linalg import random_eigh
from bench.programs.jobs.products import power

TASKS = 16
POOL = Job(one_blas_thread=True)
LONG_POOL = Job(one_blas_thread=True, by_default=False)


def products_task(inputs: Inputs, n: int) -> Array:
    return power(inputs, n, 24)


def long_products_task(inputs: Inputs, n: int) -> Array:
    return power(inputs, n, 200)


def eigh_task(inputs: Inputs, n: int) -> Array:
    return np.array([random_eigh(inputs, n)["matrix"] for _ in range(5)])


def in_pool(
    executor: Callable[[int], concurrent.futures.Executor], task: Callable[[Inputs, int], Array], inputs: Inputs
) -> Results:
    n = inputs.size(1500)
    shares = [copy.copy(inputs) for _ in range(TASKS)]
    for share in shares:
        [share.rng] = inputs.rng.spawn(1)
    with executor(min(TASKS, len(os.sched_getaffinity(0)))) as pool:
        return {f"task {i}": result for i, result in enumerate(pool.map(task, shares, [n] * TASKS))}


@POOL
def thread_matmul(inputs: Inputs) -> Results:
    return in_pool(concurrent.futures.ThreadPoolExecutor, products_task, inputs)


@POOL
def process_matmul(inputs: Inputs) -> Results:
    return in_pool(concurrent.futures.ProcessPoolExecutor, products_task, inputs)


@POOL
def thread_eigh(inputs: Inputs) -> Results:
    return in_pool(concurrent.futures.ThreadPoolExecutor, eigh_task, inputs)


@LONG_POOL
def thread_matmul_long(inputs: Inputs) -> Results:
    return in_pool(concurrent.futures.ThreadPoolExecutor, long_products_task, inputs)


@LONG_POOL
def process_matmul_long(inputs: Inputs) -> Results:
    return in_pool(concurrent.futures.ProcessPoolExecutor, long_products_task, inputs)
