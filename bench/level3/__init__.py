"""Level-3 BLAS beside its peers, from host memory and on resident data, and its routing."""
