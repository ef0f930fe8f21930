from nmtserve.contract.replies import SentenceLink, SentenceWarning
from nmtserve_frontend.core.pivot import led_back, shared_sentences


def test_sentences_that_one_leg_joins_are_one_and_keep_their_warning():
    first = [SentenceLink((0, 9), (0, 4)), SentenceLink((11, 19), (6, 9)), SentenceLink((21, 29), (11, 14))]
    second = [SentenceLink((0, 7), (0, 9)), SentenceLink((9, 11), (11, 24)), SentenceLink((13, 15), (26, 29))]
    shared = [*shared_sentences(first, second)]
    assert [link for _, link in shared] == [SentenceLink((0, 7), (0, 4)), SentenceLink((9, 15), (6, 14))]
    assert led_back([SentenceWarning("looping", (26, 29))], shared) == [SentenceWarning("looping", (6, 14))]
