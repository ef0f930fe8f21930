import json

import pytest

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.formats import read_document
from tests.documents.files import segments, translated

CODE = {"cell_type": "code", "outputs": [{"text": ["the door\n"], "source": 1.50}], "source": ["print('the door')"]}


def markdown(source):
    return {"cell_type": "markdown", "metadata": {"source": "the door"}, "source": source}


def notebook(*cells, **layout):
    layout = {"indent": 1, "ensure_ascii": False} | layout
    return json.dumps({"cells": cells, "metadata": {"title": "the café"}, "nbformat": 4}, **layout).encode()


def in_german(text):
    return text.replace("door", 'Tür "A"').replace("roof", "Dach")


@pytest.mark.parametrize(
    "layout", [{}, {"indent": 2, "ensure_ascii": True}, {"indent": None}, {"indent": None, "separators": (",", ":")}]
)
@pytest.mark.parametrize(("mark", "newline"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_only_markdown_cells_change(layout, mark, newline):
    def saved(change):
        lines = [change("# the door\n"), "\n", change("the roof")]
        raw = {"cell_type": "raw", "source": "the door"}
        cells = markdown(lines), CODE, raw, markdown(change("a door")), markdown([change("door")]), markdown([])
        return mark + notebook(*cells, **layout).replace(b"\n", newline)

    assert translated(saved(str), "ipynb", in_german) == saved(in_german)


def test_formulas_stay():
    source = "roof\n\\begin{align}\nroof &= 1 \\\\\n- roof\n\\end{align}\n\n$$\nroof\n=\n$$ $formula0$ roof"
    data = notebook(markdown(source))
    assert segments(data, "ipynb") == ["roof\n$formula0$\n\n$formula1$ $formula2$ roof"]
    assert translated(data, "ipynb", in_german) == notebook(markdown(f"Dach{source[4:-4]}Dach"))


def test_a_heading_that_another_cell_links_to_keeps_its_anchor():
    data = notebook(markdown("[up](#The-caf%C3%A9)"), markdown("roof\n## The café\n```\n# The café\n```\n# Other"))
    _, cell = json.loads(translated(data, "ipynb", in_german))["cells"]
    assert cell["source"] == 'Dach\n\n<a id="The-café"></a>\n\n## The café\n```\n# The café\n```\n# Other'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"cells": [', "Line 1 is not valid JSON"),
        (b'{"worksheets": []}', "not a notebook of version 4"),
        (b"[1]", "not a notebook of version 4"),
        (b'{"cells": [1]}', "Cell 1 has no text"),
        (b'{"cells": [{"source": ""}, {"source": [1]}]}', "Cell 2 has no text"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(InvalidInput, match=message):
        read_document(data, "ipynb")
