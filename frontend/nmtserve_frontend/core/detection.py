"""Which language a whole text is in."""

from collections import Counter

from nmtserve.contract.detection import Detection, detect
from nmtserve.contract.prose import prose_of

WINDOWS = 3  # of a longer text, its start, middle and end have a vote
WINDOW_CHARACTERS = 200
READ_CHARACTERS = 100_000


def detect_languages(text: str, served: tuple[str, ...]) -> list[Detection]:
    """Return a text's likely languages, best first. With nothing to go by, the first that is served leads."""
    prose = prose_of(text[:READ_CHARACTERS])
    if len(prose) <= WINDOWS * WINDOW_CHARACTERS:
        return detect(prose, served)

    last_start = len(prose) - WINDOW_CHARACTERS
    starts = (index * last_start // (WINDOWS - 1) for index in range(WINDOWS))
    rankings = [detect(prose[start : start + WINDOW_CHARACTERS], served) for start in starts]
    votes = Counter(ranking[0].language for ranking in rankings)

    def support(ranking: list[Detection]) -> tuple[int, bool, float]:
        best = ranking[0]
        return votes[best.language], best.language in served, best.confidence

    return max(rankings, key=support)
