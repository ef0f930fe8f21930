"""Our own beam-search decoder, with continuous batching: a sentence can join or leave a batch at any step.

A sentence's way through it:

1. `engine.py`, on the event loop, admits it to the least busy batch whose `ledger.py` has room for its worst case.
   `conversion.py` turns it into arrays.
2. `worker.py` is that batch's thread. It adds the sentence to its `batch.py` between two steps, and then runs steps in
   compiled code, without the GIL.
3. In each step, `search/` schedules sentences and writes a row for each of their hypotheses into `exchange.py`. The
   network computes each row's likeliest next tokens, and `search/` extends the beams by them. A sentence's first step
   is also its prefill: the source passes through the encoder, and the forced prefix through the decoder.
4. Once its search is done, the thread copies the results out, and the engine answers and frees the sentence's room.

The KV cache is paged, with one token to a page. Every source or target token has a *KV slot*, which holds its keys and
values for all layers. A hypothesis is a list of slots, so hypotheses share their common prefix and nothing is copied.
A *batch slot* is the number that a sentence has for as long as it is in a batch.

There are two networks, `x86/` and `cuda/`, behind the interface in `network.py`. Both are built from the description
that `model/` reads. `arrays.py` and `jit.py` have what all compiled code needs.
"""
