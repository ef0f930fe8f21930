import pytest

from nmtserve.engine.codec import Frame
from nmtserve.engine.jobs import Search
from nmtserve.text.protect import Span, Term
from nmtserve.translation.judge.policy import MOST_ATTEMPTS, Attempt, Candidate, Decode, Stop, chosen, next_step
from nmtserve.translation.prepare.masking import Presentation
from nmtserve.translation.sentence import Plan, Sentence

LONG, SHORT, NUMBER = "word " * 30, "Two words", (Span(0, 3),)
TERM = (Span(0, 3, Term("Zwei", "zwei")),)
TIDIED, QUOTED = Presentation(tidied=True), Presentation(tidied=True, quoted=True)


def sentence(text, beam_size=None, **options):
    return Sentence(
        text,
        0,
        [],
        Plan(Frame((), (), ()), ("en", "de"), Search(beam_size), 0.5, 120, 512, "X{}", 0, 0.1, -1.25),
        False,
        **options,
    )


def candidate(verdict):
    faults = [word for word in verdict.split() if word not in ("doubtful", "marker", "term")]
    altered, terms = [*NUMBER] * ("altered" in faults), [*TERM] * ("term" in verdict)
    return Candidate(None, faults, altered, terms, "marker" in verdict, "doubtful" in verdict)


def steps(sentence, verdicts, may_halve=True):
    """What the policy asks for after the first attempt, given the verdict on each."""
    attempts, taken = [], [next_step(sentence, [], may_halve)]
    for verdict in verdicts:
        attempts.append(Attempt(taken[-1], [candidate(verdict)]))
        taken.append(next_step(sentence, attempts, may_halve))
    assert taken[0] == Decode()
    return taken[1:]


@pytest.mark.parametrize(
    ("given", "verdicts", "expected"),
    [
        (sentence(LONG), [""], [Stop.ACCEPT]),
        (sentence(LONG), ["doubtful", "doubtful"], [Decode(2), Stop.ACCEPT]),
        (sentence(LONG), ["looping", ""], [Decode(2), Stop.ACCEPT]),
        (sentence(LONG), ["too_short", "too_short"], [Decode(2), Stop.HALVE]),
        (sentence(LONG), ["too_short altered", "too_short altered"], [Decode(2), Stop.HALVE]),
        (sentence(LONG), ["marker", "marker"], [Decode(2), Stop.HALVE]),
        (sentence(LONG), ["too_long", "looping"], [Decode(2), Stop.ACCEPT]),  # the first stands
        (sentence(SHORT), ["looping"] * 3, [Decode(2), Decode(4), Stop.HALVE]),
        (sentence(LONG), ["altered", "altered", ""], [Decode(2), Decode(2, Presentation(NUMBER)), Stop.ACCEPT]),
        (sentence(LONG, beam_size=3), ["doubtful"], [Stop.ACCEPT]),
        (sentence(LONG, beam_size=3), ["altered", "cut_off"], [Decode(None, Presentation(NUMBER)), Stop.HALVE]),
        (
            sentence(SHORT),
            ["term", "term", ""],
            [Decode(None, Presentation((), TERM)), Decode(None, Presentation(TERM, TERM)), Stop.ACCEPT],
        ),
        (sentence(SHORT), ["unrelated", ""], [Decode(None, TIDIED), Stop.ACCEPT]),
        (
            sentence("A word."),
            ["unrelated"] * 4,
            [Decode(None, QUOTED), Decode(2, QUOTED), Decode(4, QUOTED), Stop.HALVE],
        ),
        (sentence(LONG, n_best=3), ["looping"], [Stop.HALVE]),
        (sentence(LONG, prefix="Wort"), ["too_short"] * 3, [Decode(2), Decode(4), Stop.ACCEPT]),
        (sentence(LONG, prefix="Wort", prefix_is_whole=True), ["doubtful"], [Stop.ACCEPT]),
        (sentence(LONG, alternatives=True), ["looping"], [Stop.ACCEPT]),
    ],
)
def test_next_steps(given, verdicts, expected):
    assert steps(given, verdicts) == expected


def test_with_no_cut_left_the_beam_widens_instead():
    assert steps(sentence(LONG), ["looping"] * 3, may_halve=False) == [Decode(2), Decode(4), Stop.ACCEPT]


def test_hiding_comes_to_an_end():
    assert steps(sentence(LONG), ["altered"] * MOST_ATTEMPTS)[-1] == Stop.ACCEPT


def test_the_least_faulty_draft_stands():
    drafts = [candidate(verdict) for verdict in ("looping", "too_long", "too_long marker")]
    assert chosen(sentence(LONG), [Attempt(Decode(), drafts[:1]), Attempt(Decode(2), drafts[1:])]) == [drafts[1]]
