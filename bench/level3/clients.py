"""Whole NumPy and PyTorch products, each in a process without the preload and in one with it."""

import importlib.util
import subprocess
import sys

SCRIPT = """
import statistics, time, {module}
a, b = {operands}
times = []
for _ in range(4):
    c = None
    start = time.perf_counter()
    c = {left} @ {right}
    times.append(time.perf_counter() - start)
x = b[..., :1]
assert {module}.allclose(c @ x, {left} @ ({right} @ x), rtol=1e-11)
print(times[0], statistics.median(times[1:]))
"""


def compare(n: int, plain: dict[str, str], preload: dict[str, str]) -> None:
    def run(script: str, environment: dict[str, str]) -> list[float]:
        output = subprocess.check_output([sys.executable, "-c", script], env=environment)
        return [1e3 * float(word) for word in output.split()]

    squares = f"numpy.random.default_rng(0).random((2, {n}, {n}))"
    batch = f"torch.rand(2, 64, {n // 8}, {n // 8}, dtype=torch.float64)"
    for module, operands, left, right, shape in [
        ("numpy", squares, "a", "b", f"{n} x {n}"),
        ("numpy", squares, "a.T", "a", f"{n} x {n}"),
        ("torch", batch, "a", "b", f"64 x {n // 8} x {n // 8}"),
    ]:
        if importlib.util.find_spec(module) is None:
            continue
        script = SCRIPT.format(module=module, operands=operands, left=left, right=right)
        (_, before), (first, after) = run(script, plain), run(script, preload)
        print(
            f"{module} {left} @ {right}, float64, {shape}: {before:.1f} ms plain, {after:.1f} ms preloaded"
            f" ({before / after:.1f}x), {first:.0f} ms for the first call"
        )
