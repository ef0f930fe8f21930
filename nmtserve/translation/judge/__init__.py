"""The third stage: the engine's answer is checked, and then accepted or asked for again.

`verdicts.py` leads. It reads the answer into a `draft.py`, with the help of `spelling.py`, and finds faults through
`checks.py`, `altered.py` and `terms.py`. `policy.py` chooses the next attempt.
"""
