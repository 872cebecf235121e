"""Follows a dense Markov chain from every starting state, step by step, with NumPy."""

import sys

import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
states = int(8192 * scale)

rng = np.random.default_rng(0)
step = rng.random((states, states))
step[np.diag_indices(states)] = 10 * states
step /= step.sum(axis=1, keepdims=True)

reached = step
for _ in range(32):
    reached = reached @ step

print("mean chance of being back at the start:", np.trace(reached) / states)
print("chance of going from the first state to the last:", reached[0, -1])
