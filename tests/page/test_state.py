"""The page's state, in Node and without a browser."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["state", "served"])
def test_the_state(program, server, name):
    command = [program("node"), "--test", Path(__file__).with_name(f"{name}.test.js")]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NMTSERVE_URL": server.url})
    assert result.returncode == 0, result.stdout
