"""Prints what an image installs: python requirements.py IMAGE [EXTRA...], in the project's folder."""

import re
import sys
import tomllib
from pathlib import Path

# A plain installation has everything. Each image does without the other half.
LEFT_OUT = {
    "frontend": {"nvidia-pytriton"},
    "triton": {
        *("nvidia-pytriton", "huggingface-hub", "safetensors"),
        *("aiohttp", "prometheus-client", "python-multipart", "sanic", "swagger-ui-py"),
        *("alembic", "psycopg", "sqlalchemy"),
    },
}

image, *extras = sys.argv[1:]
project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"] + [
    requirement for extra in extras for requirement in project["optional-dependencies"][extra]
]:
    if re.split(r"[^\w-]", requirement)[0] not in LEFT_OUT[image]:
        print(requirement)
