"""The members that the target needs for an object of the source, whose plural keys differ."""

import re
from typing import NamedTuple

from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.json.syntax import JsonValue, Name
from nmtserve.messages.plurals import CATEGORIES, Samples, categories_of

# item_one, or `one` in an object of its own
PLURAL_KEY = re.compile(rf"(?P<stem>|.*[_.])(?P<category>{'|'.join(CATEGORIES)})", re.S)


class Member(NamedTuple):
    """A member of the target, by the source's value that it is made from."""

    value: JsonValue
    samples: Samples = ()


def target_members(catalogue: Catalogue, members: dict[Name, JsonValue]) -> dict[Name, Member]:
    """Return the source's members, with the target's forms in place of each plural's."""
    groups: dict[str, dict[str, JsonValue]] = {}  # by stem and category
    stems: dict[Name, str] = {}
    for name, value in members.items():
        key = PLURAL_KEY.fullmatch(str(name)) if value.kind == "string" else None
        if key:
            groups.setdefault(key["stem"], {})[key["category"]] = value
            stems[name] = key["stem"]
    plurals = {stem: target_forms(catalogue, stem, group) for stem, group in groups.items()}

    result: dict[Name, Member] = {}
    for name, value in members.items():
        forms = plurals[stems[name]] if name in stems else None
        result.update(forms or {name: Member(value)})
    return result


def target_forms(catalogue: Catalogue, stem: str, group: dict[str, JsonValue]) -> dict[Name, Member]:
    """Return the target's forms of a plural, or none for keys that only look like one, such as gender_other."""
    is_ordinal = stem.endswith("_ordinal_")
    given = {category: value.text or "" for category, value in group.items()}
    if not is_plural(given, set(categories_of(catalogue.likely_source, is_ordinal))):
        return {}
    forms = {
        category: Member(group[form.source], form.samples)
        for category, form in catalogue.forms(given, catalogue.categories(is_ordinal), is_ordinal)
    }
    if "zero" in group:  # which i18next takes for 0 in any language
        forms["zero"] = Member(group["zero"], (0,))
    return {stem + category: forms[category] for category in CATEGORIES if category in forms}


def is_plural(given: dict[str, str], source_categories: set[str]) -> bool:
    if "other" not in given or not given.keys() <= {*source_categories, "zero", "many"}:
        return False
    # A language such as Chinese has one form only, and so just its placeholder shows a plural.
    return "one" in given or ("one" not in source_categories and "count" in given["other"])
