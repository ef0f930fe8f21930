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
OUR_COLOUR = "#1f5fbf"
PEER_COLOUR = "#9ba5b4"
PANELS = {
    "crowd /s": "64 clients: sentences/s",
    "bulk /s": "One large request: sentences/s",
    "lone p50 ms": "One client: median ms",
    "mixed p50 ms": "Beside a large request: median ms",
}


def format_tables(results: Results) -> str:
    tables = [format_table(results, figures) for figures in TABLES]
    return "\n\n".join([*tables, "Medians over the rounds, ± half their range."])


def format_table(results: Results, figures: tuple[str, ...]) -> str:
    """Return a table of these figures, with a row for each contestant that has any of them."""
    rows = []
    for name, values_by_figure in results.items():
        cells = [format_cell(figure, values_by_figure.get(figure, [])) for figure in figures]
        if any(cells):
            rows.append([name, *cells])
    return tabulate(rows, ["", *figures], "github", disable_numparse=True)


def format_cell(figure: str, values: list[float]) -> str:
    if not values:
        return ""
    number_format = f",.{decimal_places(figure)}f"
    middle = format(median(values), number_format)
    if len(values) == 1:
        return middle
    half_range = format((max(values) - min(values)) / 2, number_format)
    return f"{middle} ±{half_range}"


def decimal_places(figure: str) -> int:
    if figure == "chrF":
        return 2
    if figure.endswith(("/s", " s")):
        return 1
    return 0


def draw_chart(results: Results, path: Path) -> None:
    picture = Figure(figsize=(11, 6), layout="constrained")
    for axes, (figure, title) in zip(picture.subplots(2, 2).flat, PANELS.items(), strict=True):
        # Bars are drawn from the bottom up.
        names = [name for name in reversed(results) if figure in results[name]]
        medians = [median(results[name][figure]) for name in names]
        colours = [OUR_COLOUR if name.startswith("nmtserve") else PEER_COLOUR for name in names]

        bars = axes.barh(names, medians, color=colours)
        axes.bar_label(bars, fmt=f"{{:,.{decimal_places(figure)}f}}", padding=3)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.set(xticks=[], xmargin=0.15)
    picture.savefig(path, dpi=90)
