"""`add`, `list` and `remove`."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nmtserve.cli.options import model_repository
from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig, read_config
from nmtserve.contract.errors import InvalidInput, NmtserveError
from nmtserve.models.choices import Choices

if TYPE_CHECKING:
    from nmtserve.models.add import AddedModel

LANGUAGES_SHOWN = 6
RELOAD_HINT = "A running server picks this up on POST /reload_model."


def split_codes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Return the codes in an option's values, each of which may hold several between commas or spaces."""
    return tuple(" ".join(values).replace(",", " ").split())


@click.command()
@click.argument("origins", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--name", help="The name to serve it under. An existing name gets a new version. Default: from SOURCE.")
@click.option(
    "--source",
    "sources",
    metavar="CODES",
    multiple=True,
    callback=split_codes,
    help="Source languages, such as en or de,fr. Needed where the model's files name none; otherwise keeps only these.",
)
@click.option("--target", "targets", metavar="CODES", multiple=True, callback=split_codes, help="The same for targets.")
@click.option(
    "--config",
    "wizard_config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An OpenNMT model's nmt-wizard-docker configuration, if it is not the config.json in SOURCE.",
)
@click.option(
    "--quantization",
    type=click.Choice(["int8", "float16", "float32"], case_sensitive=False),
    default="int8",
    show_default=True,
    help="How converted weights are stored. float16 suits a GPU.",
)
@click.option("--allow-nonsense", is_flag=True, help="Add it even if its trial translations look like nonsense.")
@model_repository
def add(
    origins: tuple[str, ...],
    name: str | None,
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    wizard_config: Path | None,
    quantization: str,
    allow_nonsense: bool,
    repository: Path,
) -> None:
    """Add the OPUS-MT model for a pair of languages, or a model from the Hugging Face Hub, a folder or an archive.

    \b
    nmtserve add de-en fr-en
    nmtserve add facebook/m2m100_418M
    nmtserve add translate-en_fr.argosmodel --name en-fr
    nmtserve add ./my-model --source en --target it
    """
    from nmtserve.models.add import add_model

    if name is not None and len(origins) > 1:
        raise InvalidInput("--name is for one model at a time.")
    choices = Choices(
        sources=sources,
        targets=targets,
        quantization=quantization,
        wizard_config=wizard_config,
        allows_nonsense=allow_nonsense,
    )

    has_added = False
    failures = []
    for origin in dict.fromkeys(origins):
        try:
            added = add_model(origin, repository, name=name, choices=choices, report=partial(click.echo, err=True))
        except NmtserveError as error:  # the others may still work
            failures.append(f"{origin}: {error}" if len(origins) > 1 else str(error))
        else:
            print_added(added, repository)
            has_added = True

    if has_added:
        click.echo(RELOAD_HINT)
    if failures:
        raise InvalidInput("\n".join(failures))


def print_added(added: "AddedModel", repository: Path) -> None:
    config = added.config
    click.echo(f"Added {added.name}, version {added.version}, to {repository}")
    print_table(
        [
            ("  Family", str(config.family)),
            ("  Languages", describe_languages(config)),
            ("  Licence", describe_licence(config)),
            ("  On a CPU", f"{added.engine} engine"),
            ("  Alignment", f"layer {config.alignment.layer}, shift {config.alignment.shift}"),
            (f"  {config.source}", added.sentence),
            (f"  {config.target}", added.translation),
        ]
    )
    if added.version > 1:
        click.echo(f"To roll back: nmtserve remove {added.name} --version {added.version}")


@click.command("list")
@model_repository
def list_models(repository: Path) -> None:
    """List the models and their versions. The highest version of each is served."""
    from nmtserve.models.repository import model_names, versions

    rows = []
    for name in model_names(repository):
        newest_first = versions(repository / name)[::-1]
        for version in newest_first:
            label = str(version) if version == newest_first[0] else f"{version} (old)"
            rows.append((name, label, *describe_version(repository / name / str(version))))
    if rows:
        print_table([("NAME", "VERSION", "SIZE", "FAMILY", "LICENCE", "LANGUAGES"), *rows])
    else:
        click.echo(f"No models in {repository}. Add one with `nmtserve add`.")


@click.command()
@click.argument("name")
@click.option("--version", type=int, help="Remove only this version. Removing the highest rolls back.")
@model_repository
def remove(name: str, version: int | None, repository: Path) -> None:
    """Remove a model with all its versions, or one version."""
    from nmtserve.models.repository import remove_model

    if remaining := remove_model(repository, name, version):
        click.echo(f"Removed version {version} of {name}. Version {remaining[-1]} is the one to be served.")
    else:
        click.echo(f"Removed {name}.")
    click.echo(RELOAD_HINT)


def describe_version(folder: Path) -> tuple[str, str, str, str]:
    """Return a version's cells for the size, family, licence and languages."""
    byte_count = sum(path.stat().st_size for path in folder.glob(f"{WEIGHTS_FOLDER}/*"))
    size = f"{byte_count / 1e6:,.0f} MB" if byte_count else "not fetched"
    try:
        config = read_config(folder)
    except InvalidInput as error:
        return size, "-", "-", str(error)
    return size, config.family or "-", describe_licence(config), describe_languages(config)


def describe_languages(config: ModelConfig) -> str:
    def summary(codes: Collection[str]) -> str:
        return ", ".join(codes) if len(codes) <= LANGUAGES_SHOWN else f"{len(codes)} languages"

    return f"{summary(config.languages.sources)} -> {summary(config.languages.targets)}"


def describe_licence(config: ModelConfig) -> str:
    licence = config.licence or "unknown"
    is_non_commercial = "nc" in licence.lower().split("-")  # as in cc-by-nc-4.0
    return f"{licence} (NON-COMMERCIAL use only)" if is_non_commercial else licence


def print_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        click.echo("  ".join(cells).rstrip())
