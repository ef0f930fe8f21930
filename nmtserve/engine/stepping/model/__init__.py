"""Reads a model's folder into one description, from which each network lays out the weights in its own way."""
