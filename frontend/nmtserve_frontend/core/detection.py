"""Which language a whole text is in."""

from collections import Counter

from nmtserve.contract.detection import Detection, detect
from nmtserve.contract.prose import prose_of

WINDOW, WINDOWS = 200, 3  # of a longer text, its start, middle and end have a vote
READ_CHARACTERS = 100_000


def languages_of(text: str, served: tuple[str, ...]) -> list[Detection]:
    """Best first. With nothing to go by, the first that is served leads."""
    prose = prose_of(text[:READ_CHARACTERS])
    if len(prose) <= WINDOWS * WINDOW:
        return detect(prose, served)
    starts = (index * (len(prose) - WINDOW) // (WINDOWS - 1) for index in range(WINDOWS))
    votes = [detect(prose[start : start + WINDOW], served) for start in starts]
    counts = Counter(best.language for best, *_ in votes)
    return max(votes, key=lambda vote: (counts[vote[0].language], vote[0].language in served, vote[0].confidence))
