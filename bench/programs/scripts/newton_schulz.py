"""Inverts a matrix by the Newton-Schulz iteration, with NumPy."""

import sys

import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
n = int(8192 * scale)

rng = np.random.default_rng(0)
a = np.eye(n) + rng.standard_normal((n, n)) / (4 * np.sqrt(n))

x = a.T / (np.linalg.norm(a, 1) * np.linalg.norm(a, np.inf))
for _ in range(16):
    x = x @ (2 * np.eye(n) - a @ x)

print("trace:", np.trace(x))
print("norm:", np.linalg.norm(x))
print("mean of A X 1, which should be 1:", np.mean(a @ x.sum(axis=1)))
