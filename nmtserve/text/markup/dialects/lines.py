"""The patterns of lines that are a site's syntax. The group `title` of each is the part that people read."""

import regex

LINE_END = r"[ \t]*+(?=\r?\n|\Z)"
REST = r"[^\r\n]*+"
TITLE = r"(?P<title>[^\r\n]*+)"

# What starts a line: indentation, and the markers of quotations, list items and definitions.
MARKER = r">[ \t]*+|(?:[-+*:]|\d{1,9}[.)])[ \t]++"
LINE_START = regex.compile(rf"(?P<indent>[ \t]*+)(?P<markers>(?:{MARKER})*+)(?P<blank>{LINE_END})?")

# MkDocs: !!! warning "Title", ???+ note, === "Tab". The body is indented.
QUOTED_TITLE = r'"(?P<title>[^\r\n]*)"'
ADMONITION = rf"(?:!!!|\?\?\?\+?) ?[\w-]++(?:[ \t]++[\w-]++)*+(?:[ \t]++{QUOTED_TITLE})?"
TAB = rf"===[+!]{{0,2}}[ \t]++{QUOTED_TITLE}"
UNQUOTED_ADMONITION = rf"(?:!!!|\?\?\?\+?) ?[a-z][\w-]*+[ \t]++{TITLE}"  # !!! note Mind the gap!
INDENTED_CONTAINER = regex.compile(rf"(?:{ADMONITION}|{TAB}|{UNQUOTED_ADMONITION}){LINE_END}")

# MyST's directives that hold prose. All others hold code or data.
TITLED_DIRECTIVE = (
    "admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning"
    "|card|dropdown|grid-item-card|list-table|margin|rubric|sidebar|tab|tab-item|table|topic"
)
UNTITLED_DIRECTIVE = (
    "container|deprecated|div|epigraph|figure|grid|grid-item|highlights|only|pull-quote|tab-set|toggle"
    "|versionadded|versionchanged"
)
DIRECTIVE = rf"\{{(?:{TITLED_DIRECTIVE})\}}{TITLE}|\{{(?:{UNTITLED_DIRECTIVE})\}}{REST}"  # {note} Title
DIRECTIVE_OPTION = regex.compile(rf":(?:alt|caption):[ \t]{TITLE}|:[\w-]++:(?:[ \t]{REST})?{LINE_END}")  # :width: 20em

FENCE = r"(?P<fence>`{3,}+(?![^\r\n`]*+`)|~{3,}+)"
PROSE_FENCE = regex.compile(rf"{FENCE}[ \t]*+(?:{DIRECTIVE}|mdx-code-block{LINE_END})")
CODE_DIRECTIVE = rf"(?P<fence>:{{3,}}+)[ \t]*+(?!{DIRECTIVE})\{{[a-z][\w:-]*+\}}"  # :::{math}
CODE_FENCE = regex.compile(rf"(?:{FENCE}|{CODE_DIRECTIVE}){REST}")
CLOSING_FENCE = regex.compile(rf"(?P<fence>`{{3,}}+|~{{3,}}+|:{{3,}}+){LINE_END}")

# :::note Title, :::tip[Title]{.wide}, :::{note} Title, ::: {.note}, ::video[Title], and the ::: that ends each.
BRACKETED_TITLE = rf"[\w-]++\[(?P<title>[^\r\n]*)\](?:\{{{REST})?{LINE_END}"
BARE_TITLE = rf"""[\w-]++[ \t]++(?![{{:]|[\w-]++=["']){TITLE}"""
COLON_FENCE = rf"(?::{{3,}}+[ \t]*+|::(?=[a-z]|{LINE_END}))(?:{DIRECTIVE}|{BRACKETED_TITLE}|{BARE_TITLE}|{REST})"
# /// note | Title, and the /// that ends it. After "/// html |" comes a selector.
SLASH_FENCE = rf"/{{3,}}+(?:[ \t]*+(?!html\b)[\w-]++[ \t]*+\|{TITLE}|[ \t]*+[\w-]*+(?:[ \t]*+\|{REST})?{LINE_END})"
ALERT = rf"(?<=>[ \t]{{0,4}})\[![\w-]++\][+-]?(?![(\[]){TITLE}"  # > [!tip] Title
ABBREVIATION = rf"\*\[[^\]\r\n]++\]:{TITLE}"  # *[W3C]: World Wide Web Consortium
SNIPPET = rf"-++8<-++{REST}"  # --8<-- "notes.md"
TARGET = rf"\([\w:.-]++\)={LINE_END}"  # (install)=
CONTENTS = rf"(?:\[TOC\]|\[\[_?(?i:toc)_?\]\]){LINE_END}"
SYNTAX_LINE = regex.compile("|".join((COLON_FENCE, SLASH_FENCE, ALERT, ABBREVIATION, SNIPPET, TARGET, CONTENTS)))

# MDX's JavaScript: import Tabs from '@theme/Tabs', export const year = 2020
IMPORT = r"""import\s*+(?:["'{*]|[\w$]++\s*+(?:,\s*+[{*]|from\s*+["'])|type\s++\{)"""
EXPORT = r"export\s++(?:[{*]|(?:default|const|let|var|async|function|class)\b)"
MODULE_CODE = regex.compile(f"{IMPORT}|{EXPORT}")
# It ends at a blank line, unless what follows is indented or closes a bracket; or at the fence that it stands in.
MODULE_CODE_END = regex.compile(r"(?P<brace>\{)|\r?\n(?:[ \t]*+\r?\n(?=[^\s)\]}])|[ \t]*+```)|(?<=\S)\s*+\Z")
