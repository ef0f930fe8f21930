"""Measurements of speed and quality. Not part of the installed package."""
