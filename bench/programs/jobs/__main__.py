"""Runs one job, and prints its sizes and results: python3 -m bench.programs.jobs NAME SEED SCALE."""

import json
import sys

import numpy as np
from bench.programs.job import JOBS, Inputs

if __name__ == "__main__":
    name, seed, scale = sys.argv[1:]
    _, function = JOBS[name]
    inputs = Inputs(name, int(seed), float(scale))
    results = {label: np.ravel(values).tolist() for label, values in function(inputs).items()}
    print(json.dumps({"sizes": inputs.sizes, "results": results}))
