"""HTML and XML: `tree` parses, `page` finds each `passage` of text, and `projection` puts the tags back,
where `layout` says.
"""
