"""Options that several commands share."""

from pathlib import Path

import click
import platformdirs


def default_repository() -> Path:
    in_current_folder = Path("model_repository")
    if in_current_folder.is_dir():
        return in_current_folder
    return platformdirs.user_data_path("nmtserve") / "model_repository"


model_repository = click.option(
    "--model-repository",
    "repository",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    envvar="NMTSERVE_MODEL_REPOSITORY",
    show_envvar=True,
    default=default_repository,
    help="Default: ./model_repository if it exists, else ~/.local/share/nmtserve/model_repository.",
)

server_url = click.option(
    "--url",
    envvar="NMTSERVE_URL",
    show_envvar=True,
    default="http://127.0.0.1:5000",
    show_default=True,
    help="The server.",
)
api_key = click.option("--api-key", envvar="NMTSERVE_API_KEY", show_envvar=True, help="If the server needs one.")
