"""Trying a new model on a few sentences, to prove that it works and to find the settings that suit it.

`trial.py` runs the model on the sentences of sentences.json. With that, `coverage.py` and `sense.py` refuse a broken
model, and `marker.py`, `alignment.py`, `thresholds.py` and `screen.py` each choose something for a sound one. Last,
`proof.py` loads the finished folder as the server will.
"""
