"""What a request finally gets, and after how many decodings, when the model's output has a given fault.

The model's outputs are scripted. One that depends on the beam size is a dict, in which QUICK is the default search.
Glossary terms and invented sentences are in `test_defaults.py`.
"""

from itertools import combinations
from typing import NamedTuple

import msgspec
import pytest

from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.judge import policy
from nmtserve.translation.source import Source

QUICK = None

SHORT = "The door is open."
GOOD = "Die Tür ist offen."
OTHER_GOOD = "Die Tür steht offen."
LOOPING = "Die Tür ist ist ist offen."
TOO_LONG = "Die Tür ist offen, und alle Gäste dürfen heute ohne eine Karte in das Haus kommen."
DOUBT_THRESHOLD = 0.3
DOUBTFUL = GOOD, -0.4  # with a score that is past that threshold, and no fault

CLAUSES = {
    "The shops in the old town close early on Sunday,": "Die Geschäfte in der Altstadt schließen am Sonntag früh,",
    "and the market does not open at all.": "und der Markt öffnet überhaupt nicht.",
}
LONG = " ".join(CLAUSES)
LONG_GOOD = " ".join(CLAUSES.values())
LONG_TOO_SHORT = "Die Geschäfte in der Altstadt schließen früh."


class Outcome(NamedTuple):
    text: str
    warnings: list[str]
    decodings: int


@pytest.fixture(autouse=True)
def same_doubt_threshold_for_either_engine(translator, monkeypatch):
    real_settings = translator.context.settings

    def settings(requested):
        resolved, plan = real_settings(requested)
        return resolved, msgspec.structs.replace(plan, doubt_threshold=DOUBT_THRESHOLD)

    monkeypatch.setattr(translator.context, "settings", settings)


@pytest.fixture
def outcome(translate_all, script):
    """A function that translates a text with the given outputs of the model."""

    def translate(text, outputs, **options):
        seen = script(outputs)
        [hypothesis] = translate_all([text], **options)
        warnings = [warning["kind"] for warning in hypothesis.get("warnings", [])]
        return Outcome(hypothesis["text"], warnings, len(seen))

    return translate


def test_a_sound_translation_is_decoded_once(outcome):
    assert outcome(SHORT, {SHORT: GOOD}) == Outcome(GOOD, [], decodings=1)


@pytest.mark.parametrize("first", [LOOPING, TOO_LONG, DOUBTFUL])
def test_a_beam_mends_a_faulty_or_doubtful_translation(outcome, first):
    assert outcome(SHORT, {SHORT: {QUICK: first, 2: OTHER_GOOD}}) == Outcome(OTHER_GOOD, [], decodings=2)


def test_doubt_alone_gets_one_retry_and_no_warning(outcome):
    assert outcome(SHORT, {SHORT: DOUBTFUL}) == Outcome(GOOD, [], decodings=2)


def test_a_wider_beam_is_tried_where_content_is_still_lost(outcome):
    assert outcome(SHORT, {SHORT: {QUICK: LOOPING, 2: LOOPING, 4: GOOD}}) == Outcome(GOOD, [], decodings=3)


def test_a_short_sentence_is_not_cut_between_words_and_keeps_its_warning(outcome):
    assert outcome(SHORT, {SHORT: LOOPING}) == Outcome(LOOPING, ["looping"], decodings=3)


def test_the_first_attempt_stands_if_the_retry_is_worse(outcome):
    assert outcome(SHORT, {SHORT: {QUICK: TOO_LONG, 2: LOOPING}}) == Outcome(TOO_LONG, ["too_long"], decodings=2)


def test_an_attempt_that_keeps_its_marker_beats_a_surer_one_that_drops_it(outcome):
    outputs = {"The door X1 is open.": {QUICK: (GOOD, 0.0), 2: ("Die Tür X1 steht offen.", -0.2)}}
    assert outcome("The door {name} is open.", outputs) == Outcome("Die Tür {name} steht offen.", [], decodings=2)


def test_a_long_sentence_that_loses_content_is_halved_before_the_beam_widens(outcome):
    assert outcome(LONG, {LONG: LONG_TOO_SHORT, **CLAUSES}) == Outcome(LONG_GOOD, [], decodings=2 + len(CLAUSES))


def test_a_short_sentence_is_cut_between_clauses_once_no_beam_has_helped(outcome):
    text = "The door is open, and the cat is black."
    outputs = {
        text: "Die Tür.",
        "The door is open,": "Die Tür ist offen,",
        "and the cat is black.": "und die Katze ist schwarz.",
    }
    assert outcome(text, outputs) == Outcome("Die Tür ist offen, und die Katze ist schwarz.", [], decodings=3 + 2)


def test_the_whole_stands_if_its_halves_are_no_better(outcome):
    outputs = {LONG: LONG_TOO_SHORT, **CLAUSES, "and the market does not open at all.": "und nicht."}
    result = outcome(LONG, outputs)
    assert (result.text, result.warnings) == (LONG_TOO_SHORT, ["too_short"])


def test_a_sentence_that_drops_a_marker_is_halved(outcome):
    outputs = {
        "The door is open, and X1 is at home.": "Die Tür ist offen, und ist zu Hause.",
        "The door is open,": "Die Tür steht offen,",
        "and X1 is at home.": "und X1 ist daheim.",
    }
    result = outcome("The door is open, and {name} is at home.", outputs)
    assert result == Outcome("Die Tür steht offen, und {name} ist daheim.", [], decodings=2 + 2)


def test_halving_stops_after_three_cuts(outcome):
    words = "the old shop shuts, and so does the bank,".split() * 8
    # Wherever it is cut, each piece comes back too short.
    outputs = {" ".join(words[start:end]): "die," for start, end in combinations(range(len(words) + 1), 2)}
    result = outcome(" ".join(words), outputs)
    # The whole, 2 halves and 4 quarters are cut after one retry. The 8 eighths get the wider beam instead.
    assert result == Outcome("die,", ["too_short"], decodings=2 * (1 + 2 + 4) + 3 * 8)


def test_a_changed_number_is_hidden_once_a_beam_has_failed(outcome):
    outputs = {"We sold 150 cars.": "Wir verkauften 160 Autos.", "We sold X1 cars.": "Wir verkauften X1 Autos."}
    assert outcome("We sold 150 cars.", outputs) == Outcome("Wir verkauften 150 Autos.", [], decodings=3)


NUMBERS = "We sold 150 cars and 270 vans."
ONE_WRONG_NUMBER_AFTER_ANOTHER = {
    NUMBERS: "Wir verkauften 160 Autos und 270 Busse.",
    "We sold X1 cars and 270 vans.": "Wir verkauften X1 Autos und 280 Busse.",
    "We sold X1 cars and X2 vans.": "Wir verkauften X1 Autos und X2 Busse.",
}


def test_a_number_that_goes_wrong_in_a_retry_is_hidden_too(outcome):
    result = outcome(NUMBERS, ONE_WRONG_NUMBER_AFTER_ANOTHER)
    assert result == Outcome("Wir verkauften 150 Autos und 270 Busse.", [], decodings=4)


def test_hiding_comes_to_an_end(outcome, monkeypatch):
    monkeypatch.setattr(policy, "MOST_ATTEMPTS", 3)
    result = outcome(NUMBERS, ONE_WRONG_NUMBER_AFTER_ANOTHER)
    assert result == Outcome("Wir verkauften 150 Autos und 280 Busse.", ["altered"], decodings=3)


@pytest.mark.parametrize("search", [{"beam_size": 3}, {"n_best": 3}])
class TestWithTheClientsSearch:
    def test_no_other_beam_is_tried(self, outcome, search):
        assert outcome(SHORT, {SHORT: {3: LOOPING}}, **search) == Outcome(LOOPING, ["looping"], decodings=1)

    def test_a_long_sentence_is_halved_at_once(self, outcome, search):
        result = outcome(LONG, {LONG: {3: LONG_TOO_SHORT}, **CLAUSES}, **search)
        assert result == Outcome(LONG_GOOD, [], decodings=1 + len(CLAUSES))

    def test_halving_comes_before_hiding_a_number_that_was_lost_with_its_clause(self, outcome, search):
        first_clause, _ = CLAUSES
        text = f"{first_clause} and the market opens 150 minutes later."
        outputs = {
            text: LONG_TOO_SHORT,
            **CLAUSES,
            "and the market opens 150 minutes later.": "und der Markt öffnet 150 Minuten später.",
        }
        expected = f"{CLAUSES[first_clause]} und der Markt öffnet 150 Minuten später."
        assert outcome(text, outputs, **search) == Outcome(expected, [], decodings=1 + 2)

    def test_numbers_are_hidden_at_once(self, outcome, search):
        outputs = {sentence: {3: output} for sentence, output in ONE_WRONG_NUMBER_AFTER_ANOTHER.items()}
        result = outcome(NUMBERS, outputs, **search)
        assert result == Outcome("Wir verkauften 150 Autos und 270 Busse.", [], decodings=3)


def test_a_sentence_with_a_prefix_gets_both_beams_and_is_never_halved(outcome):
    result = outcome(LONG, {LONG: LONG_TOO_SHORT}, prefix="Die Geschäfte")
    assert result == Outcome(LONG_TOO_SHORT, ["too_short"], decodings=3)


def test_a_sentence_that_the_prefix_translates_whole_is_not_retried(outcome):
    text = f"{SHORT} The cat is black."
    outputs = {SHORT: DOUBTFUL, "The cat is black.": "Die Katze ist schwarz."}
    # Pairing the prefix with the text takes a translation of each sentence by itself.
    pairing = outcome(text, outputs).decodings
    result = outcome(text, outputs, prefix=f"{GOOD} Die")
    assert result == Outcome(f"{GOOD} Die Katze ist schwarz.", [], decodings=pairing + 2)


def test_alternatives_are_returned_with_their_faults(translator, run, script):
    seen = script({LONG: LONG_TOO_SHORT})
    [reply] = run(translator.translate([Source(LONG, RequestedSettings((b'{"n_best": 1}',)), alternatives=True)]))
    assert (reply.text.decode(), reply.warnings) == (LONG_TOO_SHORT, 1)
    assert seen == [LONG]
