"""Gives the elements of office files fixed names, such as w:p.

Files choose their own prefixes, and strict OOXML has its own namespaces, so neither can be compared as it is.
"""

import re

NAMESPACES = {
    "w": re.compile(r"/wordprocessingml/(2006/)?main$"),
    "a": re.compile(r"/drawingml/(2006/)?main$"),
    "c": re.compile(r"/drawingml/(2006/)?chart$"),
    "cx": re.compile(r"/drawing/2014/chartex$"),
    "s": re.compile(r"/spreadsheetml/(2006/)?main$"),
    "p": re.compile(r"/presentationml/(2006/)?main$"),
    "m": re.compile(r"/officeDocument/(2006/)?math$"),
    "dc": re.compile(r"^http://purl.org/dc/elements/"),
    "text": re.compile(r"opendocument:xmlns:text\b"),
    "table": re.compile(r"opendocument:xmlns:table\b"),
    "office": re.compile(r"opendocument:xmlns:office\b"),
    "style": re.compile(r"opendocument:xmlns:style\b"),
    "svg": re.compile(r"opendocument:xmlns:svg\b"),
    "number": re.compile(r"opendocument:xmlns:number\b"),
    "draw": re.compile(r"opendocument:xmlns:drawing"),
}


def prefixed_name(namespace: str, local_name: str) -> str:
    """Return the name with our prefix for its namespace, or with none if that is not one of ours."""
    for prefix, pattern in NAMESPACES.items():
        if pattern.search(namespace):
            return f"{prefix}:{local_name}"
    return local_name
