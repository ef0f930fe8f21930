"""Takes the markup off HTML, XML and Markdown before translation, and puts it back afterwards.

Before: `html_and_xml.py` and `markdown.py` parse a page into a `tree.py` of ranges and pick its runs of inline nodes.
`passage_reader.py` turns each run into a `passage.py`, which is plain text with the positions of its tags. Text that
stands inside markup, in `attributes.py` and `front_matter.py`, becomes `values.py` instead. Markdown is parsed by
`markdown_tree.py`, from a view in which `dialects/` has masked the syntax of documentation sites, and
`markdown_runs.py` cuts its runs where that syntax ends a sentence.

After: `projection.py` puts a passage's tags on the words of its translation. It pairs the tags into `elements.py`,
splits words where a tag must stand inside one (`cutting.py`), and lets `layout.py` choose a gap for each tag from the
word `alignment.py`. `markdown_safety.py` then checks that the result still parses as the source did.
`drop_caps.py` finds the one element that follows no word, as it belongs on the passage's first letter.
"""
