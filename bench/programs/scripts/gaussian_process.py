"""Gaussian process regression with SciPy: a length scale by marginal likelihood, then the posterior."""

import sys

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular  # type: ignore[import-untyped]
from scipy.spatial.distance import cdist  # type: ignore[import-untyped]

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
n, dimensions, noise = int(12_000 * scale), 6, 0.1

rng = np.random.default_rng(0)
x, x_test = rng.uniform(-2, 2, (2, n, dimensions))
y = np.sin(x).sum(axis=1) + noise * rng.standard_normal(n)
distances = cdist(x, x, "sqeuclidean")

best = -np.inf
for length in (0.5, 1.0, 1.5, 2.0, 3.0, 4.0):
    covariance = np.exp(distances / (-2 * length**2))
    covariance[np.diag_indices(n)] += noise**2
    factor = cholesky(covariance, lower=True)
    weights = cho_solve((factor, True), y)
    likelihood = -0.5 * y @ weights - np.log(np.diag(factor)).sum() - 0.5 * n * np.log(2 * np.pi)
    if likelihood > best:
        best, best_length, best_factor, best_weights = likelihood, length, factor, weights

cross = np.exp(cdist(x_test, x, "sqeuclidean") / (-2 * best_length**2))
mean = cross @ best_weights
variance = 1 - (solve_triangular(best_factor, cross.T, lower=True) ** 2).sum(axis=0)
print("length scale:", best_length)
print("log likelihood:", best)
print("test error:", np.mean((mean - np.sin(x_test).sum(axis=1)) ** 2))
print("mean variance:", variance.mean())
