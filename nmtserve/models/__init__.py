"""Getting models into a Triton model repository: fetching, converting, probing and publishing them.

`add.py` leads a model through four steps:

1. `sources.py` turns what the user typed into a folder, with the help of `opus.py`, `hub.py` and `archive.py`.
2. An importer from `huggingface/` or `formats/` converts that folder into CTranslate2 weights. `description.py` gives
   them a config, from what `families.py`, `language_codes.py` and `model_card.py` can tell.
3. `probe/` translates a few sentences, to prove that the model works and to choose its settings.
4. `repository.py` moves the result into the repository, as the model's next version.

`starter.py` takes a shorter way for the one model whose settings are already known.
"""
