"""Software's message catalogues. Their entries depend on the target language, and on what is translated already.

Each format has a package whose reader fills in a `Catalogue`: the `message.py` of each string to translate, and the
file around them as `edits.py`. It asks `history.py` which of an existing output's translations are still current.
`elements.py` and `stand_ins.py` serve the XML formats, and `markers.py` finds the access keys.
"""
