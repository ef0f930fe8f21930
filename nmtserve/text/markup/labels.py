"""The labels of Markdown's reference links and footnotes."""

import re

LABEL = re.compile(r"\[([^\[\]]+)\]")  # [label] or [^note]
DEFINED_LABEL = re.compile(rf"(?<!\]){LABEL.pattern}:")


def label_key(label: str) -> str:
    """Return what two labels have in common if they are the same one."""
    return " ".join(label.casefold().split())


def defined_labels(source: str) -> set[str]:
    return set(map(label_key, DEFINED_LABEL.findall(source)))
