"""Markup around text. `html_and_xml.py` and `markdown.py` find each `passage.py` of running text.

After translation, `layout.py` decides where each tag belongs, and `projection.py` puts it there.
"""
