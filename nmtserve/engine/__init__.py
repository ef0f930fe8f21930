"""Tokens in, tokens out: tokenizers, the queue of sentences, and two engines behind one protocol.

`codec` holds a model's `tokenizers` and `vocabulary`, with which a sentence becomes a job (`jobs`). `numbering` turns
its tokens into ids, and it then waits in a `lane` of the `queue` until an engine takes it. `protocol` says what an
engine does, and `loading` picks one, `stepping` or `ctranslate2`, for the `device` that the model runs on.

On top of that, `alternatives` builds one kind of search out of plain jobs, and `alignment` turns attention into links
between words. Beneath it, `model_file` reads the weights, and `driver` and `cublas` reach NVIDIA's libraries.
"""
