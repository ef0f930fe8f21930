"""The inline codes of XLIFF 1.2 and 2."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from nmtserve.documents.catalogues.elements import Codes, checked, tags_of
from nmtserve.documents.part import Element, Part

AROUND_TEXT = "g", "pc", "mrk"
STARTS, ENDS = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
INDENTED_BREAK = re.compile(r"(?<=\S) *\n[ \t]{2,}(?=\S)")  # of a template's source code
ID = re.compile(rb"""\sid\s*=\s*["'][^"']*""")


def text_of(part: Part, source: Element, codes: Codes) -> str:
    def texts(parent: Element) -> Iterator[str]:
        own: list[str] = []
        opened: dict[Hashable, list[tuple[int, bytes]]] = {}
        for child in parent.content:
            if isinstance(child, str):
                own.append(checked(child))
                continue
            markup, (key, starts) = part.data[child.start : child.end], range_of(child)
            is_protected = child.attributes.get("mtype") == "protected" or child.attributes.get("translate") == "no"
            if child.name in AROUND_TEXT and child.content and not is_protected:
                opening, closing = codes.pair(*tags_of(part, child))
                own += opening, *texts(child), closing
            elif not starts and opened.get(key):
                index, first = opened[key].pop()
                own[index], closing = codes.pair(first, markup)
                own.append(closing)
            else:
                opened.setdefault(key, []).extend([(len(own), markup)] if starts else [])
                shown = (child.text, *map(child.attributes.get, ("equiv-text", "equiv", "disp")))
                own.append(codes.whole(markup, next(filter(None, shown), "")))
        return iter(own)

    text = "".join(texts(source))
    return text if source.attributes.get("space") == "preserve" else INDENTED_BREAK.sub(" ", text)


def range_of(code: Element) -> tuple[Hashable, bool]:
    """Which range it starts or ends, and whether it starts it."""
    own = code.attributes
    if code.name in (*STARTS, *ENDS):
        return own.get("rid") or own.get("startRef") or own.get("id"), code.name in STARTS
    if code.name == "x" and (tag := ANGULAR_TAG.fullmatch(own.get("id", ""))):
        return ("angular", tag[2]), tag[1] == "START"
    return None, False


def with_unique_ids() -> Callable[[bytes], bytes]:
    """XLIFF 2 allows an id once in a target, and a plural's new branch repeats its codes."""
    seen: Counter[bytes] = Counter()

    def unique(found: re.Match[bytes]) -> bytes:
        seen[found[0]] += 1
        return found[0] + (b"-%d" % seen[found[0]] if seen[found[0]] > 1 else b"")

    return lambda markup: ID.sub(unique, markup, count=1)
