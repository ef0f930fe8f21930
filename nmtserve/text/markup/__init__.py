"""HTML, XML and Markdown: `page` and `markdown` find each `passage` of text, and `projection` puts the tags back,
where `layout` says.
"""
