"""The criteria with wildcards that a workbook tests texts with."""

import fnmatch
import re
from functools import cached_property

OPERATOR = re.compile(r"<>|<=|>=|[<>=]|")  # before a criterion: "<>paid"
ORDERING_OPERATORS = "<", ">", "<=", ">="
WILDCARD = re.compile(r"[*?~]")
ANY_TEXT = re.compile(r"\*++\??\**+|\?\*++")  # "*" and "?*", which a translation meets as well as its source
ESCAPED_OR_BRACKET = re.compile(r"~([*?~])|(\[)")  # ~* is an asterisk
NUMBER_OR_DATE = re.compile(r"[\d\W]*+(?:[eE][\d+-]++)?")  # 12.5, 2024-01-31 or 1E+9
USUAL_LENGTH = 30

# An ods file may take criteria as regular expressions. Simple ones are widened to wildcards, and none is ever run.
REPEATED = re.compile(r"[^*+?]?[*+?]+")  # .* or s?
ANCHOR = re.compile(r"^\^|\$$")
BEYOND_WILDCARDS = re.compile(r"[\\\[({|]")


class Criteria:
    """Says whether a text may meet any criterion. In doubt, it does."""

    def __init__(self, are_regular_expressions: bool, match_anywhere: bool) -> None:
        self._are_regular_expressions = are_regular_expressions
        self._match_anywhere = match_anywhere
        self._patterns: set[str] = set()
        self.match_everything = False  # once one of them is not known

    @property
    def size(self) -> int:
        """The number of patterns, in which a long one counts as several."""
        return sum(1 + len(pattern) // USUAL_LENGTH for pattern in self._patterns)

    def add(self, criterion: str) -> bool:
        """Add what COUNTIF would take. Return False for a plain text, which only its equals meet."""
        pattern = without_operator(criterion)
        if criterion.removesuffix(pattern) in ORDERING_OPERATORS:
            self.match_everything |= not NUMBER_OR_DATE.fullmatch(pattern)
            return True

        widened = self._as_wildcards(pattern)
        if self._match_anywhere:
            self._add_pattern(f"*{widened}*")
        elif WILDCARD.search(widened):
            self._add_pattern(widened)
        else:
            return widened != criterion
        return True

    def add_sought(self, text: str) -> None:
        """Add a text that is looked for within others, or a criterion of DSUM."""
        if text.startswith(ORDERING_OPERATORS):
            self.add(text)
        self._add_pattern(f"*{self._as_wildcards(without_operator(text))}*")

    def _as_wildcards(self, pattern: str) -> str:
        if not self._are_regular_expressions:
            return pattern
        self.match_everything |= bool(BEYOND_WILDCARDS.search(pattern))
        return REPEATED.sub("*", ANCHOR.sub("*", pattern)).replace(".", "?")

    def _add_pattern(self, pattern: str) -> None:
        if not ANY_TEXT.fullmatch(pattern):
            self._patterns.add(pattern.lower())

    @cached_property
    def _expressions(self) -> list[re.Pattern[str]]:
        """The patterns as fnmatch compiles them, which does not backtrack over an asterisk."""
        globs = (ESCAPED_OR_BRACKET.sub(r"[\1\2]", pattern) for pattern in self._patterns)
        return [re.compile(fnmatch.translate(glob)) for glob in globs]

    def match(self, text: str) -> bool:
        if self.match_everything:
            return True
        spellings = {text.lower(), " ".join(text.lower().split())}  # TRIM may come between
        return any(expression.match(spelling) for spelling in spellings for expression in self._expressions)


def without_operator(criterion: str) -> str:
    return OPERATOR.sub("", criterion, count=1)
