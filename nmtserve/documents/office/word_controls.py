"""Content controls. Word fills a bound one from its data whenever it opens the file, so the data is translated."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import has_letters
from nmtserve.documents.office.drawing import DOCUMENT_PROPERTIES, with_region
from nmtserve.documents.office.word_styles import find
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part

PROPERTY_STORES = {
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": DOCUMENT_PROPERTIES,
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "docProps/app.xml",
}
CUSTOM_STORE = re.compile(r"(?i)(customXml/item)(\d*\.xml)")  # customXml/item1.xml, whose id is in itemProps1.xml
STEP = re.compile(r"/(?P<at>@?)(?:[\w.-]+:)?(?P<name>[\w.-]+)(?:\[(?P<number>\d{1,9})\])?")  # /ns0:title[1] or /@id
PLAIN_PATH = re.compile(f"(?:{STEP.pattern})+")
NAME_PROPERTY = re.compile(r"[:/](?:creator|lastModifiedBy|Company|Manager)(?:\[1\])?$")  # /ns0:creator[1]
LISTS = frozenset(("w:dropDownList", "w:comboBox"))
# The data of these is a key, a date or the like, and not the text that they show.
NOT_TEXT = frozenset("w:dropDownList w:date w:picture checkbox repeatingSection".split())
RICH_TEXT_START = "<?xml", "<pkg:package"  # such data is a whole Word file


class DataNode(NamedTuple):
    """Where a bound value lies: in an element of a store, or in one of its attributes."""

    part: Part
    element: Element
    attribute: str | None

    @property
    def text(self) -> str:
        return self.element.attributes.get(self.attribute, "") if self.attribute else self.element.text


class DataStores:
    """The parts that controls are bound to. Each is read when it is first needed, and then joins `parts`."""

    def __init__(self, package: Package, parts: dict[str, Part]) -> None:
        self._package = package
        self._parts = parts
        self._names_by_id: dict[str, str] | None = None
        self._unreadable: set[str] = set()
        self._children: dict[tuple[str, int], dict[str, list[Element]]] = {}  # by a parent's place, and their name
        self._wanted: dict[tuple[str, int, str | None], DataNode] = {}

    def find(self, binding: Element) -> DataNode | None:
        """Return the node of a binding, or None if it is not found or its path is more than a list of names."""
        path = binding.attributes.get("xpath", "")
        part = self._store(binding.attributes.get("storeItemID", "").upper())
        if part is None or not PLAIN_PATH.fullmatch(path):
            return None

        element = Element("", {}, -1, -1, content=[part.root])
        for step in STEP.finditer(path):
            if step["at"]:
                return DataNode(part, element, step["name"])
            siblings = self._children_of(part, element).get(step["name"], [])
            number = int(step["number"] or 1)
            if not 1 <= number <= len(siblings):
                return None
            element = siblings[number - 1]
        return DataNode(part, element, None)

    def want(self, node: DataNode) -> None:
        """Have a node translated, once however many controls show it."""
        self._wanted[node.part.name, node.element.start, node.attribute] = node

    def add_values(self) -> None:
        for part, element, attribute in self._wanted.values():
            if attribute:
                part.add_attribute(element, attribute)
            elif not element.children and element.name != "dc:title":  # which is translated in any file
                part.add_text(element)

    def _children_of(self, part: Part, parent: Element) -> dict[str, list[Element]]:
        place = part.name, parent.start
        if place not in self._children:
            self._children[place] = defaultdict(list)
            for child in parent.children:
                self._children[place][child.name.rpartition(":")[2]].append(child)
        return self._children[place]

    def _store(self, store_id: str) -> Part | None:
        if self._names_by_id is None:
            self._names_by_id = PROPERTY_STORES | self._custom_stores()
        name = self._names_by_id.get(store_id, "")
        if name not in self._parts and name not in self._unreadable:
            try:
                self._parts[name] = self._package.part(name)
            except InvalidInput:  # it is missing or in UTF-16, say
                self._unreadable.add(name)
        return self._parts.get(name)

    def _custom_stores(self) -> dict[str, str]:
        names_by_id = {}
        for name in self._package.names:
            if store := CUSTOM_STORE.fullmatch(name):
                with suppress(InvalidInput):
                    properties = self._package.part(store.expand(r"\1Props\2")).root
                    names_by_id[properties.attributes.get("itemID", "").upper()] = name
        return names_by_id


def settings_of(control: Element) -> list[Element]:
    properties = find(control, "w:sdtPr") if control.name == "w:sdt" else None
    return properties.children if properties else []


def binding_of(control: Element) -> Element | None:
    """Return a control's <w:dataBinding>, or Word 2013's element of that name."""
    return next((setting for setting in settings_of(control) if setting.name.endswith("dataBinding")), None)


def stands_alone(element: Element) -> bool:
    """Whether it is a control whose text also stands elsewhere, and so cannot be fitted into a sentence."""
    return any(setting.name in LISTS or setting.name.endswith("dataBinding") for setting in settings_of(element))


def shows_name(element: Element) -> bool:
    """Whether it is a control that shows the document's author, manager or company."""
    binding = binding_of(element)
    if binding is None or find(element, "w:sdtPr", "w:showingPlcHdr"):
        return False
    is_property = binding.attributes.get("storeItemID", "").upper() in PROPERTY_STORES
    return is_property and bool(NAME_PROPERTY.search(binding.attributes.get("xpath", "")))


def add_control(part: Part, control: Element, stores: DataStores, has_segment: bool) -> None:
    """Add all that Word may show in a control in place of its present text."""
    if not has_segment and any(has_letters(element.text) for element in control.walk() if element.name == "w:t"):
        return  # its text stays, as code does

    settings = settings_of(control)
    choices = [choice for setting in settings if setting.name in LISTS for choice in setting.children]
    for choice in choices:
        part.add_attribute(choice, "displayText")
    if date_language := find(control, "w:sdtPr", "w:date", "w:lid"):
        part.add_language_attribute(date_language, "val", with_region)

    binding = binding_of(control)
    if binding is None or any(setting.name in NOT_TEXT for setting in settings):
        return
    node = stores.find(binding)
    if node is None or node.text.lstrip().startswith(RICH_TEXT_START):
        shows_placeholder = find(control, "w:sdtPr", "w:showingPlcHdr") is not None
        if has_segment and not shows_placeholder:  # only a control that is unbound keeps its translation
            part.add_edit(binding.start, binding.end, lambda: b"")
    elif all(node.text != choice.attributes.get("value") for choice in choices):
        stores.want(node)
