"""Remembers what `nmtserve translate` wrote and from which source, so that a second run sends only what has changed.

Any text in an output that the record does not account for is a person's, and is never lost.

The record
    `facts.py` defines its lines, `record.py` keeps them on disk, and `location.py` says which record covers an output.
    A line holds a *mark* for each catalogue entry, list item or block of a document: digests of its source and its
    translation. A *wording* is a person's text that a run had to replace. `reviews.py` words what needs a look.

Finding recorded texts in an output that people have edited
    `finding.py` does it. It reconciles the `versions.py` of a merged record, diffs them against the output with
    `pairing.py`, recognises edited texts by their `sketches.py`, and leaves those that it cannot match to `groups.py`.

Merging
    `entries.py` merges a catalogue, and `lists.py` the lists in it. `revision.py` merges a text document, which
    `paragraphs.py` and `blocks.py` cut up and `assembly.py` puts together again.
"""
