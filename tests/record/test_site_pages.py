"""Second runs over the Markdown of documentation sites."""

PAGE = """\
---
sidebar_label: The door
---
import Tabs from '@theme/Tabs';

!!! note "The window"

    The roof is
    flat.

    The wall is old.

{{< figure src="a.png" caption="The doors" >}}

<table><tr><td>The walls</td><td><img alt="The roofs"></td></tr></table>
"""


def test_a_changed_title_or_argument_is_sent_alone_and_edits_stay(project):
    project.write("docs/page.md", PAGE)
    assert project.run("docs", "-o", "de").status == 0
    project.edit("de/page.md", "The WALL is old.", "Meine Wand.")
    expected = project.read("de/page.md").replace("The WINDOW", "A WINDOW").replace("The DOORS", "Two DOORS")

    project.edit("docs/page.md", "The window", "A window")
    project.edit("docs/page.md", "The doors", "Two doors")
    run = project.run("docs", "-o", "de")
    assert sorted(run.sent) == ["# A window", '{{< figure src="a.png" caption="Two doors" >}}']
    assert project.read("de/page.md") == expected
