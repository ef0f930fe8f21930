"""PyTorch, which is optional: only OpenNMT-py checkpoints need it."""

from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from nmtserve.contract.errors import InvalidInput


def import_torch(needed_for: Path) -> ModuleType:
    """Return the module, or tell the user how to install it in order to read that file."""
    try:
        import torch
    except ImportError:
        raise InvalidInput(f"Reading {needed_for.name} needs PyTorch: pip install 'nmtserve[torch]'") from None
    return torch


def has_torch() -> bool:
    return find_spec("torch") is not None
