"""The third stage: the engine's answer is checked, and then accepted or asked for again.

`answers.py` leads. It turns tokens into text with `hypothesis.py` and `spelling.py`, and finds faults through
`checks.py` (length, loops and echoes), `altered.py` (numbers and names), `phrases.py` (words under markup) and
`terms.py` (the glossary). `policy.py` chooses the next attempt, and the hypothesis that stands in the end.
"""
