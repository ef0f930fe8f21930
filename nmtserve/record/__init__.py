"""What the command wrote, and from which source. All other text in an output is a person's, and is never lost.

`facts.py` says what the record holds, and `record.py` keeps it on disk. With it, `paragraphs.py` merges a text
document and `entries.py` a catalogue.
"""
