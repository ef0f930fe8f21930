"""The second stage: a sentence becomes a job for the engine.

`masking.py` puts markers in place of protected text, and `jobs.py` turns the result into tokens.
"""
