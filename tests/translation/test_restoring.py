"""Outputs that a model gives only now and then are forced on it as a prefix, for real attention to go with them."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmtserve.engine.jobs import Job
from nmtserve.text.words import join
from nmtserve.translation.checks import find_faults
from nmtserve.translation.document import Document, Source
from nmtserve.translation.draft import Draft
from nmtserve.translation.ladder import NO_PREFIX
from nmtserve.translation.masking import Masked
from nmtserve.translation.restoring import restore


@pytest.fixture(scope="module")
def draft(translator, decode_as):
    codec, resolved = translator.codec, translator.defaults.resolve([], {})
    frame = codec.frame(resolved.config)

    def force(text, output, finished=True):
        [sentence] = Document(Source(text, resolved, frame), codec, align=True).sentences
        masked = Masked(sentence, codec)
        decoded = asyncio.run(decode_as(Job((*frame.before, *masked.tokens.pieces, *frame.after), (), 0), output))
        return Draft(masked, decoded._replace(finished=finished), codec.target, NO_PREFIX)

    return force


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Senden Sie heute an X2.", "Senden Sie {a} heute an {b}."),
        ("Senden Sie X1 X1 heute an X2 X7.", "Senden Sie {a} heute an {b}."),
        ("Senden Sie X1 heute an.", "Senden Sie {a} heute an {b}."),
        ("Senden Sie X heute an X2.", "Senden Sie {a} heute an {b}."),
    ],
)
def test_dropped_doubled_and_invented_markers(draft, output, expected):
    assert join(restore(draft("Send {a} today to {b}.", output))) == expected


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["X1", "X2", "X3", "X", "Tür", "Ж", " ", " ", "."]), max_size=8).map("".join))
def test_spans_come_back_once_whatever_the_model_wrote(draft, output):
    result = join(restore(draft("Send {a} today to {b}.", output)))
    assert (result.count("{a}"), result.count("{b}"), "\ufffd" in result) == (1, 1, False)


@pytest.mark.parametrize(
    ("text", "output", "faults"),
    [
        ("We sold 1,500 cars at 5:30 p.m. in the 90s.", "Wir verkauften 1 500 Autos um 17.30 Uhr in den 1990ern.", []),
        ("We sold 1,500 cars.", "Wir verkauften 1.600 Autos.", ["altered"]),
        ("It weighs 5 kg.", "Es wiegt 5 Kilo.", ["altered"]),
        ("Thanks", "Danke Danke", ["looping"]),
        ("The committee met on Monday and agreed on a new budget for schools.", "Es tagte.", ["too_short"]),
        ("Hello", "Hallo und herzlich willkommen auf unserer Seite", ["too_long"]),
        ("The door is not open.", "The door is not open.", ["untranslated"]),
        ("Anna Smith", "Anna Smith", []),
        ("The word", "Das WortЖ", ["unknown_character"]),
    ],
)
def test_faults(draft, text, output, faults):
    assert find_faults(draft(text, output)) == faults


def test_an_output_without_its_end_is_cut_off(draft):
    assert find_faults(draft("The door", "Die Tür", finished=False)) == ["cut_off"]
