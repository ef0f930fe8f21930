"""The benchmark's figures as tables and as a chart."""

from pathlib import Path
from statistics import median

from matplotlib.figure import Figure
from tabulate import tabulate

Results = dict[str, dict[str, list[float]]]  # by contestant, then by figure: a value per round

TABLES = (
    ("crowd /s", "crowd p50 ms", "crowd p95 ms", "bulk /s", "chrF"),
    ("lone p50 ms", "lone p95 ms", "mixed p50 ms", "mixed p95 ms", "mixed bulk /s"),
    ("repeats /s", "memory MB", "ready s"),
)
PANELS = {
    "crowd /s": "64 clients: sentences/s",
    "bulk /s": "One large request: sentences/s",
    "lone p50 ms": "One client: median ms",
    "mixed p50 ms": "Beside a large request: median ms",
}


def tables(results: Results) -> str:
    def cell(figure: str, values: list[float]) -> str:
        if not values:
            return ""
        middle, digits = median(values), 2 if figure == "chrF" else 1 if figure.endswith(("/s", " s")) else 0
        return f"{middle:,.{digits}f}" + (f" ±{(max(values) - min(values)) / 2:,.{digits}f}" if len(values) > 1 else "")

    def table(figures: tuple[str, ...]) -> str:
        rows = [[name, *(cell(figure, own.get(figure, [])) for figure in figures)] for name, own in results.items()]
        return tabulate([row for row in rows if any(row[1:])], ["", *figures], "github", disable_numparse=True)

    return "\n\n".join([*map(table, TABLES), "Medians over the rounds, ± half their range."])


def chart(results: Results, path: Path) -> None:
    picture = Figure(figsize=(11, 6), layout="constrained")
    for axes, (figure, title) in zip(picture.subplots(2, 2).flat, PANELS.items(), strict=True):
        shown = {name: own[figure] for name, own in reversed(results.items()) if figure in own}
        colours = ["#1f5fbf" if name.startswith("nmtserve") else "#9ba5b4" for name in shown]
        bars = axes.barh([*shown], [median(values) for values in shown.values()], color=colours)
        axes.bar_label(bars, fmt="{:,.1f}" if figure.endswith("/s") else "{:,.0f}", padding=3)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.set(xticks=[], xmargin=0.15)
    picture.savefig(path, dpi=90)
