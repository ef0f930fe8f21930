"""All of a decoding step but the arithmetic, compiled by Numba. `state.py` has the data that it works on.

`step.py` is the step, in two halves around the network's forward pass:

1. `scheduler.py` chooses the sentences that take part.
2. `rows.py` lists a row for each of their hypotheses, and for each token to prefill. `penalties.py` adds the tokens
   that a row should avoid.
3. The network ranks each hypothesis's next tokens.
4. `beam.py` extends each sentence's beam by the best of them, and `kv_slots.py` gives each new token a KV slot.

Between steps, Python adds and aborts sentences through `lifecycle.py`, and takes those that are done through
`results.py`.
"""
