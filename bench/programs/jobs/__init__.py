"""Ordinary code, sized to take 2 to 5 s on 16 fast cores. A job imports what it needs beyond NumPy."""

from bench.programs.job import JOBS
from bench.programs.jobs import learning, numpy_linalg, pools, products, scipy_linalg

__all__ = ["JOBS", "learning", "numpy_linalg", "pools", "products", "scipy_linalg"]
