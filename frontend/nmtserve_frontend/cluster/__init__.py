"""The Triton servers behind the frontend, and the state of their models."""
