"""Trying a new model on a few sentences, to prove that it works and to find the settings that suit it."""
