"""Shows a CommonMark parser the Markdown of documentation sites: MkDocs, Docusaurus, Hugo, Jekyll, MyST and Pandoc.

`scanner.py` reads a page line by line and writes a `view.py` of it, in which each piece of a site's syntax is one
character. It finds whole lines with `lines.py`, and what stands inside a line with `inline.py`, `tags.py` and
`arguments.py`. `containers.py` takes away the indentation that would make code of a container's body.
"""
