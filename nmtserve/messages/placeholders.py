"""The grammar of placeholders: what a program fills into a message, and the order in which it does so.

Each repeat is bounded, or ends with its word, so that matching takes linear time.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import count

FLAGS_AND_WIDTH = r"[-+#0']{0,4}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?"  # the 05.2 of %05.2f
CONVERSION = rf"{FLAGS_AND_WIDTH}(?:<PRI\w{{1,12}}>|(?:hh?|ll?|[Ljzt])?[@A-Za-z])"  # the ld of %ld; gettext's %<PRIu64>
ARGUMENT = r"\d{1,2}\$|\(\w{1,60}\)|<(?!PRI)\w{1,60}>"  # %1$s, Python's %(name)s, Ruby's %<name>s
PRINTF = rf"%(?:{ARGUMENT})?{CONVERSION}"
PRINTF_IN_PROSE = rf"(?<!\d){PRINTF}|(?<=\d)%[sd]\b"  # but not in "50%off"
PERCENT_SIGN = "%%"
APPLE_VARIABLE = r"%#@\w{1,60}@"  # %#@files@
# %PATH%, %count%. Those of "%lld%%" and "%dmin%s" are printf's.
BETWEEN_PERCENT_SIGNS = rf"%[A-Z][A-Z0-9_]{{1,60}}%|(?!{PRINTF}%)%[a-z][a-z0-9_]{{2,60}}%(?![sd]\b)"
QT_LOCALISED = r"%L\d\d?"  # %L1
QT_NUMBERED = r"(?<!\d)%\d\d?"  # %1

BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,300}+\}"  # {name}, {{name}}, {% if a %}
INTERPOLATION = rf"[$#%]?{BRACES}"  # also ${name}, #{name} and %{name}
TEMPLATE_CODE = r"<[%?].{0,200}?[%?]>"  # <%= name %>, <?php echo $name ?>
DOUBLE_BRACKETS = r"\[\[\w[^\[\]]{0,100}\]\]|｟[^｟｠]{0,200}｠"  # [[name]], and OpenNMT's ｟name｠

# Only its script ends a name in Chinese or Korean, which put no space after it. Cased scripts come before U+0590.
CASED = r"[^\W\u0590-\U0010ffff]"
KEY = rf"(?:(?:{CASED}|-)++|[\w-]++)"
I18NEXT_REFERENCE = r"\$t\((?:[^()]|\([^()]{0,100}\)){1,300}\)"  # $t(menu.name)
VUE_REFERENCE = rf"@(?:\.\w{{1,20}})?:(?:{KEY}(?:\.{KEY})*|\([\w.-]+\))"  # @:menu.name, @.lower:(menu.name)
DOLLAR_VARIABLE = rf"\$\(\w{{1,60}}\)|\$[A-Za-z_]{CASED}*\$?"  # $(CC), $HOME, $NAME$
COLON_VARIABLE = r"""(?<![^\s("']):[a-z][a-z_]+"""  # :count

# An element of an XML catalogue stands in its message between these two noncharacters: a character for its number,
# and then the placeholder that the element holds, if it holds one.
ELEMENT_START, ELEMENT_END = "\ufdd0", "\ufdd1"
ELEMENT = rf"{ELEMENT_START}.[^{ELEMENT_START}{ELEMENT_END}]*{ELEMENT_END}"

# The one form that depends on where it stands: $1 is a placeholder in a catalogue, and a price in other text.
DOLLAR_DIGIT = r"\$\d(?![.,]?\d)"

# Of two that match at one place, the first counts.
PLACEHOLDER_IN_PROSE = re.compile(
    "|".join(
        (
            PERCENT_SIGN,
            APPLE_VARIABLE,
            BETWEEN_PERCENT_SIGNS,
            INTERPOLATION,
            QT_LOCALISED,
            PRINTF_IN_PROSE,
            QT_NUMBERED,
            TEMPLATE_CODE,
            DOUBLE_BRACKETS,
            I18NEXT_REFERENCE,
            VUE_REFERENCE,
            DOLLAR_VARIABLE,
            COLON_VARIABLE,
        )
    )
)
FIRST_CHARACTER = rf"(?=[%$#{{<\[｟@:{ELEMENT_START}])"  # one look spares most places the trial of each form
PLACEHOLDER = re.compile(rf"{FIRST_CHARACTER}(?:{ELEMENT}|{PLACEHOLDER_IN_PROSE.pattern}|{DOLLAR_DIGIT})")


def alone_or_in_element(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{ELEMENT_START}.)?(?:{pattern}){ELEMENT_END}?")


# A program fills these from left to right: %s, {} and {:.2f}. C's %m and Java's %n take no argument.
UNNUMBERED = alone_or_in_element(rf"%(?![mn]){CONVERSION}|#?\{{(?::[^{{}}]*)?\}}")
INTEGER = alone_or_in_element(r"%[^A-Za-z<]*(?:\(\w+\))?(?:'?[hljz]*[diu]|L?n|<PRI[diu]\w+>)")  # %d, %(n)d, Qt's %n
NAMED_AS_COUNT = re.compile(r"(?i)[{(]\s*(?:n|num\w*|\w*count)\s*[,:)}]|\A[%:]count\b")  # {n}, %(count)s, :count


def replace_placeholders(text: str, wanted: re.Pattern[str], replacement: Callable[[str], str]) -> str:
    """Replace each placeholder that the `wanted` pattern matches in full."""

    def replace(placeholder: re.Match[str]) -> str:
        return replacement(placeholder[0]) if wanted.fullmatch(placeholder[0]) else placeholder[0]

    return PLACEHOLDER.sub(replace, text)


def unnumbered_in(text: str) -> list[str]:
    """Return the placeholders that a program fills from left to right."""
    return [placeholder for placeholder in PLACEHOLDER.findall(text) if UNNUMBERED.fullmatch(placeholder)]


def with_positions(text: str) -> str:
    """Give each unnumbered placeholder its position, as printf writes it: %s becomes %1$s."""
    positions = count(1)
    return replace_placeholders(text, UNNUMBERED, lambda placeholder: placeholder.replace("%", f"%{next(positions)}$"))


def in_source_order(translation: str, source: str) -> str:
    """Put a translation's unnumbered placeholders in the order in which the program will fill them."""
    wanted = unnumbered_in(source)
    if len(wanted) < 2 or Counter(unnumbered_in(translation)) != Counter(wanted):
        return translation
    in_order = iter(wanted)
    return replace_placeholders(translation, UNNUMBERED, lambda _: next(in_order))


def count_in(text: str) -> str | None:
    """Return the placeholder that shows a plural's number, or None if that is not clear."""
    placeholders = [placeholder for placeholder in PLACEHOLDER.findall(text) if placeholder != PERCENT_SIGN]
    named = [placeholder for placeholder in placeholders if NAMED_AS_COUNT.search(placeholder)]
    integers = [placeholder for placeholder in placeholders if INTEGER.fullmatch(placeholder)]
    candidates = named or integers or placeholders
    return candidates[0] if len(candidates) == 1 else None
