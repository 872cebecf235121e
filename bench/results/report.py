"""Results as text: a line for each, a ranking of the worst, and Markdown tables."""

from collections.abc import Iterable

from bench.common.cases import SQUARE_CLASSES
from bench.results.result import Result

RANKED = 12
LAYOUT = "{:<7} {:<6} {:<17} {:<39} {:>8} {:>7} {:>5} {:>5} {:>5} {:>6} {:<11} {:<6}"
TITLES = ["routine", "class", "size", "options", "ms", "TFLOP/s", "GB/s", "limit", "link", "ratio", "best peer"]
HEADER = LAYOUT.format(*TITLES, "target")


def shown(value: float, layout: str) -> str:
    return layout.format(value) if value else "-"


def teraflops(rate: float) -> str:
    return shown(rate / 1e12, "{:.3g}")


def line(result: Result) -> str:
    cells = LAYOUT.format(
        result.routine,
        result.shape_class,
        result.shape,
        result.options,
        f"{result.seconds * 1e3:.2f}",
        teraflops(result.rate),
        shown(result.bytes_moved / result.seconds / 1e9, "{:.1f}"),
        shown(result.share_of_limit, "{:.0%}"),
        shown(result.share_of_link, "{:.0%}"),
        shown(result.ratio, "{:.2f}x"),
        result.best_peer or "-",
        {True: "met", False: "MISSED", None: "-"}[result.meets_target],
    )
    return " ".join([cells, *([] if result.right else ["blastoff is WRONG"]), *result.notes]).rstrip()


def print_worst(title: str, worst_first: list[Result]) -> None:
    if worst_first:
        print(f"\n{title}", *map(line, worst_first[:RANKED]), sep="\n")


def print_ranking(results: list[Result]) -> None:
    limited = sorted((result for result in results if result.limit), key=lambda result: result.share_of_limit)
    # Small squares are bound by latency, and would fill the list.
    large = [result for result in limited if result.shape_class not in SQUARE_CLASSES or min(result.sizes) >= 2048]
    print_worst("Furthest from the limit, but for squares under 2048", large)
    unlimited = [result for result in results if result.ratio and not result.limit]
    print_worst("Least ahead, of those with no known limit", sorted(unlimited, key=lambda result: result.ratio))
    print_worst("Wrong", [result for result in results if not result.right])

    verdicts: dict[str, list[bool]] = {}
    for result in results:
        if result.meets_target is not None:
            group = result.shape_class if result.part == "host" else result.part
            verdicts.setdefault(group, []).append(result.meets_target)
    met, judged = sum(map(sum, verdicts.values())), sum(map(len, verdicts.values()))
    by_class = "".join(f"; {name} {sum(each)} of {len(each)}" for name, each in verdicts.items())
    print(f"\nTargets met: {met} of {judged}{by_class}. Not judged: {len(results) - judged}.", flush=True)


def print_table(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    if rows := list(rows):
        print(f"\n{title}\n")
        for cells in [header, ["---"] + ["---:"] * (len(header) - 1), *rows]:
            print("|", " | ".join(cells), "|")


def print_gemm_table(results: list[Result]) -> None:
    gemms = [result for result in results if result.routine[1:] == "gemm" and result.shape_class == "square"]
    peers = sorted({name for result in gemms for name in result.peer_rates()})

    def row(result: Result) -> list[str]:
        rates = [result.rate, *(result.peer_rates().get(name, 0) for name in peers), result.limit]
        return [result.routine, result.shape, *map(teraflops, rates), shown(result.ratio, "{:.1f}x")]

    header = ["Routine", "n", "blastoff", *peers, "Limit", "Against the best peer"]
    print_table("Square GEMM, in TFLOP/s", header, map(row, sorted(gemms, key=lambda r: (r.routine, r.sizes))))


def print_grid(part: str, results: list[Result]) -> None:
    def column(result: Result) -> str:
        return result.shape if result.shape_class == "square" else result.shape_class

    def cell(result: Result) -> str:
        if not result.limit:
            return f"{result.seconds * 1e3:.0f} ms ({shown(result.ratio, '{:.1f}x')})"
        return f"{teraflops(result.rate)} ({result.share_of_limit:.0%}, {shown(result.ratio, '{:.1f}x')})"

    cells = {(result.routine, column(result)): cell(result) for result in results}
    columns = sorted({name for _, name in cells}, key=lambda name: (not name[0].isdigit(), len(name), name))
    routines = dict.fromkeys(result.routine for result in results)
    rows = ([routine, *(cells.get((routine, name), "") for name in columns)] for routine in routines)
    units = "TFLOP/s (share of the limit, " if results[0].limit else "time ("
    print_table(f"Part {part}: {units}against the best peer)", ["Routine", *columns], rows)


def print_tables(results: list[Result]) -> None:
    print_gemm_table([result for result in results if result.part == "host"])
    for part in dict.fromkeys(result.part for result in results):
        print_grid(part, [result for result in results if result.part == part])
