"""The comparison of outputs forgives a model's words, and nothing else."""

import pytest

from tests.manual.outputs import output_matches

VARYING_PARTS = ["Hallo", "die Tür ist offen"]
SHOWN_TEXT = "Hallo {name}, die Tür ist offen.\n1 translated, 0 failed.\n"
SHOWN_JSON = '{"tgt": [{"text": "Hallo {name}", "score": -0.1}], "state": "ready"}'


@pytest.mark.parametrize(
    ("real", "matches"),
    [
        (SHOWN_TEXT, True),
        ("Guten Tag, {name}! Das Tor steht auf\n1 translated, 0 failed.\n", True),
        ("Hallo {Name}, die Tür ist offen.\n1 translated, 0 failed.\n", False),
        ("Hallo {name}, die Tür ist offen.\n0 translated, 1 failed.\n", False),
        ("Hallo {name}, die Tür ist offen.\n", False),
        (SHOWN_TEXT + "Error\n", False),
    ],
)
def test_text(real, matches):
    assert output_matches("text", SHOWN_TEXT, real, VARYING_PARTS) is matches


@pytest.mark.parametrize(
    ("real", "matches"),
    [
        ('{"state":"ready","tgt":[{"text":"Guten Tag, {name}","score":0}]}', True),
        ('{"state":"ready","tgt":[{"text":"Hallo","score":0}]}', False),
        ('{"state":"ready","tgt":[{"text":"Hallo {name}","score":"0"}]}', False),
        ('{"state":"ready","tgt":[{"text":"Hallo {name}"}]}', False),
        ('{"state":"ready","tgt":[]}', False),
        ('{"state":"failed","tgt":[{"text":"Hallo {name}","score":0}]}', False),
        ('{"message":"No model translates"}', False),
        ("curl: (7) Failed to connect", False),
    ],
)
def test_json(real, matches):
    assert output_matches("json", SHOWN_JSON, real, VARYING_PARTS) is matches


def test_an_empty_line_is_no_translation():
    assert not output_matches("text", "Hallo\n", "\n", VARYING_PARTS)
