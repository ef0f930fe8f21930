"""What a translation must mind where a program passes it to printf."""

import re

from nmtserve.messages.placeholders import PLACEHOLDER, unnumbered_in, with_positions


def numbered_for_translation(source: str) -> str:
    """Number the placeholders if there are several, so that a translation may put them in any order."""
    unnumbered = unnumbered_in(source)
    # A * takes an argument of its own, which would shift the numbers.
    can_number = all("%" in placeholder and "*" not in placeholder for placeholder in unnumbered)
    return with_positions(source) if len(unnumbered) > 1 and can_number else source


def without_needless_numbers(translation: str, numbered: str, source: str) -> str:
    """Spell the placeholders as the source does again, if the translation has kept their order."""
    if numbered == source:
        return translation
    spellings = zip(PLACEHOLDER.findall(numbered), PLACEHOLDER.findall(source), strict=True)
    originals = {new: original for new, original in spellings if new != original}
    pattern = re.compile("|".join(map(re.escape, originals)))
    if pattern.findall(translation) != list(originals):
        return translation
    return pattern.sub(lambda placeholder: originals[placeholder[0]], translation)


def with_percent_signs_doubled(translation: str, source: str) -> str:
    """Escape each % that the model has written, as for "percent". A source with a bare one shows that none needs it."""
    if "%" not in translation or "%" in PLACEHOLDER.sub("", source):
        return translation
    placeholders = sorted(set(PLACEHOLDER.findall(source)), key=len, reverse=True)
    placeholder_or_sign = re.compile("|".join([*map(re.escape, placeholders), "%"]))
    return placeholder_or_sign.sub(lambda found: "%%" if found[0] == "%" else found[0], translation)
