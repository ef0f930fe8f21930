from nmtserve.contract.replies import SentenceLink, SentenceWarning
from nmtserve_frontend.core.pivot import shared_runs, trace_warnings


def test_sentences_that_one_leg_joins_are_one_and_keep_their_warning():
    first = [SentenceLink((0, 9), (0, 4)), SentenceLink((11, 19), (6, 9)), SentenceLink((21, 29), (11, 14))]
    second = [SentenceLink((0, 7), (0, 9)), SentenceLink((9, 11), (11, 24)), SentenceLink((13, 15), (26, 29))]
    runs = list(shared_runs(first, second))
    assert [run.link for run in runs] == [SentenceLink((0, 7), (0, 4)), SentenceLink((9, 15), (6, 14))]
    assert trace_warnings([SentenceWarning("looping", (26, 29))], runs) == [SentenceWarning("looping", (6, 14))]
