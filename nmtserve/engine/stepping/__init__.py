"""Our own engine. It decodes one step at a time, so a sentence can join or leave a batch at any step.

`model/` reads a model, `engine.py` shares sentences out over threads, and `search/` decides what each step does.
The arithmetic is left to a network, `x86/` or `cuda/`, behind the interface in `network.py`.
"""
