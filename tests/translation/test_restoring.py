"""Outputs that a model gives only now and then are forced on it as a prefix, for real attention to go with them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmtserve.text.words import join
from nmtserve.translation.finish.restoring import restore
from nmtserve.translation.judge.answers import check
from nmtserve.translation.judge.hypothesis import RawHypothesis
from nmtserve.translation.prepare.jobs import prepare
from nmtserve.translation.source import Source
from nmtserve.translation.split.batches import split


@pytest.fixture(scope="module")
def forced(translator, decode_as, run):
    """A function that returns the hypothesis for a sentence, had the model written the given output."""

    def force(text, output, finished=True):
        [batch] = split(translator.context, [Source(text)], align=True).batches
        [[sentence]] = (block.sentences for block in batch.open())
        pending = prepare(translator.context.codec, sentence).pending
        decoded = run(decode_as(pending.job, output))._replace(finished=finished)
        return RawHypothesis(pending.masked, decoded, translator.context.codec.target, pending.prefix)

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
def test_dropped_doubled_and_invented_markers(forced, output, expected):
    assert join(restore(forced("Send {a} today to {b}.", output))) == expected


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("%d pictures", "X1-Bilder", "%d Bilder"),
        ("the picture {name}", "das Bild-X1", "das Bild {name}"),
        ("a {size}-inch screen", "ein X1-Zoll-Bildschirm", "ein {size}-Zoll-Bildschirm"),
        ("Read {a}the manual", "Lesen Sie X1-Handbuch", "Lesen Sie {a}Handbuch"),
        ("sidebar", "-Seitenleiste", "Seitenleiste"),
        ("No thanks", "Nein danke.", "Nein danke"),
        ("Sending…", "Wird gesendet ...", "Wird gesendet…"),
    ],
)
def test_the_model_leaves_no_residue(forced, text, output, expected):
    assert join(restore(forced(text, output))) == expected


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["X1", "X2", "X3", "X", "Tür", "Ж", " ", " ", "."]), max_size=8).map("".join))
def test_spans_come_back_once_whatever_the_model_wrote(forced, output):
    result = join(restore(forced("Send {a} today to {b}.", output)))
    assert (result.count("{a}"), result.count("{b}"), "\ufffd" in result) == (1, 1, False)


@pytest.mark.parametrize(
    ("text", "output", "faults"),
    [
        ("We sold 1,500 cars at 5:30 p.m. in the 90s.", "Wir verkauften 1 500 Autos um 17.30 Uhr in den 1990ern.", []),
        ("We sold 1,500 cars.", "Wir verkauften 1.600 Autos.", ["altered"]),
        ("It weighs 5 kg.", "Es wiegt 5 Gramm.", ["altered"]),
        ("Send it to A320 now.", "Senden Sie es jetzt an A 32.", ["altered"]),
        ("Thanks", "Danke Danke", ["looping"]),
        ("The committee met on Monday and agreed on a new budget for schools.", "Es tagte.", ["too_short"]),
        ("Hello", "Hallo und herzlich willkommen auf unserer Seite", ["too_long"]),
        ("The door is not open.", "The door is not open.", ["untranslated"]),
        ("Anna Smith", "Anna Smith", []),
        ("The word", "Das WortЖ", ["unknown_character"]),
    ],
)
def test_faults(forced, text, output, faults):
    assert check(forced(text, output)).faults == faults


def test_an_output_without_its_end_is_cut_off(forced):
    assert check(forced("The door", "Die Tür", finished=False)).faults == ["cut_off"]
