"""One importer for each way in which models are handed around, besides Transformers checkpoints.

Each fills a weights folder from the model's own folder, and returns its config.
"""
