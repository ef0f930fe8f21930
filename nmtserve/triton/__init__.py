"""The model as Triton sees it, and the Triton process itself."""
