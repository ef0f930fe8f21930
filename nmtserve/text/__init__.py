"""Text as ranges: sentences, words, protected spans and markup. Nothing here knows of models.

Before a model reads a text, `wrapping.py` finds the line breaks that end no sentence, `protect.py` and `glossary.py`
(with `inflection.py`) find the spans that need special care, `segments.py` cuts it into sentences, and `casing.py`
normalises their case. Afterwards, `punctuation.py` mends the edges of a translation, and `amounts.py` and
`rewording.py` help to check its numbers. `words.py` is the form in which a translation is put together, and `markup/`
handles HTML, XML and Markdown. What differs by language is in `languages.py` and `cldr.py`.
"""
