"""The benchmarks. Run them as `bench/run`, or as `python3 -m bench` with a finished build."""
