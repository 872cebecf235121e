"""Draws square dgemm and sgemm from the sweep's JSON Lines, as an SVG for light and dark backgrounds alike."""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from bench.results.result import Result, load_results

ROUTINES = ["dgemm", "sgemm"]
INK = "#7d8590"
# In the legend's order. Markers tell the lines apart where colours do not.
STYLES: dict[str, dict[str, Any]] = {
    "limit": {"color": INK, "linestyle": "--", "linewidth": 1.2},
    "blastoff": {"color": "#e8590c", "marker": "o", "linewidth": 2.4},
    "NVBLAS": {"color": "#2f9e44", "marker": "s"},
    "CLBlast": {"color": "#228be6", "marker": "^"},
    "OpenBLAS": {"color": "#ae5fd6", "marker": "D"},
}
SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "blastoff",  # Or the ids would differ in every run.
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "lines.markersize": 4.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
}


def draw_panel(axes: Axes, routine: str, results: list[Result]) -> None:
    lines: dict[str, dict[int, float]] = defaultdict(dict)
    for result in sorted(results, key=lambda result: result.sizes):
        for name, rate in ({"limit": result.limit, "blastoff": result.rate} | result.peer_rates()).items():
            lines[name][result.sizes[0]] = rate / 1e12
    axes.set(title=routine, xlabel="n", xscale="log", yscale="log")
    for name, style in STYLES.items():
        if name in lines:
            axes.plot(list(lines[name]), list(lines[name].values()), label=name, **style)
    sizes = list(lines["blastoff"])
    ticks = [n for n in sizes if n.bit_count() == 1] or sizes
    axes.set_xticks(ticks, [str(n) for n in ticks])
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
    axes.grid(color=INK, alpha=0.2, linewidth=0.6)


def draw(results: list[Result], output: Path) -> None:
    figure = Figure(figsize=(8.4, 3.6), layout="constrained")
    panels = figure.subplots(1, len(ROUTINES), sharey=True, squeeze=False)[0]
    for axes, routine in zip(panels, ROUTINES, strict=True):
        draw_panel(axes, routine, [result for result in results if result.routine == routine])
    panels[0].set_ylabel("TFLOP/s")
    handles = {line.get_label(): line for axes in panels for line in axes.get_lines()}
    figure.legend(handles=list(handles.values()), loc="outside lower center", ncols=len(handles), frameon=False)
    figure.savefig(output, format="svg", transparent=True, metadata={"Date": None, "Creator": None})


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--output", type=Path, required=True, metavar="SVG")


def main(arguments: argparse.Namespace) -> int:
    results = [r for r in load_results(arguments.files) if (r.part, r.shape_class) == ("host", "square")]
    if missing := set(ROUTINES) - {result.routine for result in results}:
        arguments.error(f"there are no square results for {' or '.join(sorted(missing))}")
    with matplotlib.rc_context(SETTINGS):
        draw(results, arguments.output)
    return 0
