"""Runs each page's examples in order, in one folder and against a real server. `pages.py` explains the marks."""

import json
import os
import subprocess
import sys
from pathlib import Path

import docx
import pytest
import yaml

from tests.manual.outputs import output_matches
from tests.manual.pages import EXAMPLE_LANGUAGES, OUTPUT_LANGUAGES, PAGES, read_blocks, read_examples
from tests.servers import CLEAN_ENVIRONMENT, Server

PAGES_THAT_CHANGE_MODELS = {"models.md", "tour.md"}
# Their code is an excerpt from inside the server, and does not run on its own.
PAGES_FOR_CONTRIBUTORS = {"architecture.md", "extending.md"}
INTERPRETERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}
CONFIGURATION_LANGUAGES = {"json", "yaml", "nginx"}

USER_PAGES = [page for page in PAGES if page.name not in PAGES_FOR_CONTRIBUTORS]


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


class Terminal:
    """A reader's terminal, in a folder of its own, with the manual's addresses pointed at a test server."""

    def __init__(self, folder, server, repository):
        self.folder = folder
        self.addresses = {
            "127.0.0.1:5000": server.url.removeprefix("http://"),
            "127.0.0.1:8000": server.triton_http,
            "127.0.0.1:8001": server.triton_grpc,
            "127.0.0.1:8002": server.triton_metrics,
        }
        self.environment = CLEAN_ENVIRONMENT | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "NMTSERVE_URL": server.url,
            "NMTSERVE_MODEL_REPOSITORY": str(repository),
            # Progress bars are no part of an output.
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "CURL_HOME": str(folder),
        }
        folder.mkdir()
        (folder / ".curlrc").write_text("silent\nshow-error\n")

        report = docx.Document()  # the one file that the manual expects its reader to have
        report.add_paragraph("The car park is full.")
        report.save(folder / "report.docx")

    def run(self, block):
        code = block.text
        for shown_address, real_address in self.addresses.items():
            code = code.replace(shown_address, real_address)
        return subprocess.run(
            [*INTERPRETERS[block.language], code],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )


def check_examples(page, terminal):
    for example in read_examples(page):
        if not example.is_run:
            continue
        result = terminal.run(example.code)
        report = f"{example.code.place} ended with status {result.returncode}, and printed:\n{result.stdout}"
        assert result.returncode == example.exit_status, report
        if example.output:
            shown = example.without_optional_line(example.output.text)
            real = example.without_optional_line(result.stdout)
            assert output_matches(example.output.language, shown, real, example.varying_parts), report
        else:
            assert not result.stdout, f"{report}\nThe page shows no output."


@for_each([page for page in USER_PAGES if page.name not in PAGES_THAT_CHANGE_MODELS])
def test_examples(page, server, tmp_path):
    check_examples(page, Terminal(tmp_path / "reader", server, repository=tmp_path / "no-models"))


@for_each([page for page in USER_PAGES if page.name in PAGES_THAT_CHANGE_MODELS])
def test_examples_that_change_models(page, own_repository, tmp_path):
    with Server.embedded(own_repository, tmp_path / "log") as server:
        server.wait_until_ready()
        check_examples(page, Terminal(tmp_path / "reader", server, own_repository))


@for_each(USER_PAGES)
def test_no_block_escapes_by_its_language(page):
    """A block of `bash` or `console`, or one with no language, would silently not be run."""
    for block in read_blocks(page):
        assert block.language in EXAMPLE_LANGUAGES | OUTPUT_LANGUAGES | CONFIGURATION_LANGUAGES, block.place


@for_each(USER_PAGES)
def test_json_and_yaml_are_well_formed(page):
    for block in read_blocks(page):
        if block.language == "json":
            json.loads(block.text)
        elif block.language == "yaml":
            yaml.safe_load(block.text)
