"""LAPACK beside its peers, at the entry point and through NumPy and SciPy, and its routing."""
