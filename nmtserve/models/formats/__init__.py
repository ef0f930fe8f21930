"""One importer for each way in which models are handed around, besides Transformers checkpoints.

Each fills a weights folder from the model's own folder, and returns its config. `converted.py` takes bare CTranslate2
and OpenNMT-py models, and `argos.py` and `wizard.py` use it for their weights. `opus_mt.py` converts Marian's files.
"""
