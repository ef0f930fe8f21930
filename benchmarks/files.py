from pathlib import Path

import click

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


def read_lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").rstrip().split("\n")]
    except UnicodeDecodeError:
        raise click.ClickException(f"{path} is not UTF-8.") from None


def read_parallel(*paths: Path) -> list[tuple[str, ...]]:
    """The files' lines side by side, without the rows whose first line is blank."""
    columns = [read_lines(path) for path in paths]
    if len({len(column) for column in columns}) > 1:
        counts = ", ".join(f"{path} has {len(column)}" for path, column in zip(paths, columns, strict=True))
        raise click.ClickException(f"The files must have as many lines as each other: {counts}.")
    if not (rows := [row for row in zip(*columns, strict=True) if row[0]]):
        raise click.ClickException(f"{paths[0]} is empty.")
    return rows
