"""Transformers checkpoints, converted with NumPy alone: torch would add gigabytes to every installation."""
