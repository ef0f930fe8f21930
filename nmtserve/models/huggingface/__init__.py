"""Transformers checkpoints, converted with NumPy alone: torch would add gigabytes to every installation.

`importer.py` picks the weight mapping for a checkpoint's `model_type`: `bart.py` or `t5.py`. A mapping says which
tensor goes where in a CTranslate2 specification, and `layers.py` does the copying. `checkpoint.py` reads the tensors,
with `pickled.py` for pytorch_model.bin, and `vocabulary.py` finds the token of each embedding.
"""
