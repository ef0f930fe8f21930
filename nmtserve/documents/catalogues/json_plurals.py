"""The members that the target needs for an object of the source: its plural keys differ."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.json_syntax import JsonValue
from nmtserve.messages.plurals import CATEGORIES, categories_of

PLURAL_KEY = re.compile(rf"(|.*[_.])({'|'.join(CATEGORIES)})", re.S)  # item_one, or one in an object of its own


class Member(NamedTuple):
    value: JsonValue  # the source's
    samples: tuple[float, ...] = ()


def target_members(catalogue: Catalogue, members: dict[str | int, JsonValue]) -> dict[str | int, Member]:
    groups: dict[str, dict[str, JsonValue]] = {}
    stems = {}
    for key, value in members.items():
        if value.text is not None and (found := PLURAL_KEY.fullmatch(str(key))):
            groups.setdefault(found[1], {})[found[2]], stems[key] = value, found[1]
    plurals = {stem: dict(plural_members(catalogue, stem, group)) for stem, group in groups.items()}
    result: dict[str | int, Member] = {}
    for key, value in members.items():
        result.update((plurals[stems[key]] if key in stems else None) or {key: Member(value)})
    return result


def plural_members(catalogue: Catalogue, stem: str, group: dict[str, JsonValue]) -> Iterator[tuple[str | int, Member]]:
    """Nothing for keys that only look so, such as gender_other."""
    ordinal, given = stem.endswith("_ordinal_"), {name: value.text or "" for name, value in group.items()}
    own = categories_of(catalogue.source or "en", ordinal).keys()
    if "other" not in group or not group.keys() <= {*own, "zero", "many"}:
        return
    if "one" not in group and not ("count" in given["other"] and "one" not in own):
        return
    forms = {
        name: Member(group[source], samples)
        for name, source, samples in catalogue.forms(given, catalogue.categories(ordinal), ordinal)
    }
    if "zero" in group:  # which i18next takes for 0 in any language
        forms["zero"] = Member(group["zero"], (0,))
    yield from ((stem + name, forms[name]) for name in CATEGORIES if name in forms)
