"""The group of all commands."""

from typing import Any

import click

from nmtserve.cli.models import add, list_models, remove
from nmtserve.cli.serve import init, serve, triton
from nmtserve.cli.translate import translate
from nmtserve.contract.errors import NmtserveError


class OneLineErrors(click.Group):
    """A group whose commands report an expected error in one line, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (NmtserveError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=OneLineErrors, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="nmtserve")
def main() -> None:
    """A self-hosted machine translation server."""


for command in (serve, translate, add, list_models, remove, triton, init):
    main.add_command(command)
