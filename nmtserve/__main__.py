"""Runs the command as `python -m nmtserve`."""

from nmtserve.cli.main import main

main(prog_name="nmtserve")
