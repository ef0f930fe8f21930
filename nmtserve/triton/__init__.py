"""The model as Triton's Python backend sees it."""
