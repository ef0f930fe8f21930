"""The most that one request may ask for. The frontend and the Triton model enforce the same numbers."""

from nmtserve.contract.errors import TooLarge

# Requests and replies.
BODY_BYTES = 8 * 1024 * 1024
TEXTS = 10_000
CHARACTERS = 2_000_000
REPLY_CHARACTERS = 4_000_000
ALIGNED_WORDS = 1_000_000
WORDS_PER_ALIGNED_SENTENCE = 10  # an aligned sentence takes the memory of this many words
REPLY_BYTES = 112 * 1024 * 1024
BEAM_SIZE = 16
N_BEST = 16
GLOSSARY_TERMS = 50_000
GLOSSARY_TERM_LENGTH = 256
JSON_DEPTH = 32
MARKUP_DEPTH = 256
MESSAGE_DEPTH = 8  # of ICU's choices
MESSAGE_CHARACTERS = 30_000  # of one sentence's branches, each made whole
TIMEOUT_SECONDS = 3600

# Documents.
DOCUMENT_BYTES = 512 * 1024 * 1024
CATALOGUE_BYTES = 32 * 1024 * 1024
UNPACKED_BYTES = 1024 * 1024 * 1024
DOCUMENT_XML_BYTES = 128 * 1024 * 1024  # of the members that can hold text
DOCUMENT_TAGS = 8_000_000
DOCUMENT_MEMBERS = 20_000
DOCUMENT_DEPTH = 128
UPLOAD_BYTES = 128 * 1024 * 1024

# Stored glossaries.
DICTIONARY_BYTES = 8_000_000  # as JSON
DICTIONARIES = 1000  # in a stored glossary
GLOSSARIES_AT_ONCE = 5

# For each API key.
STORED_GLOSSARIES = 10_000
WAITING_JOBS = 1000


def check_size(texts: int, characters: int) -> None:
    """Refuse a request that has too many texts or characters."""
    if texts > TEXTS:
        raise TooLarge(f"The request has {texts:,} texts; the limit is {TEXTS:,}.")
    if characters > CHARACTERS:
        raise TooLarge(f"The request has {characters:,} characters of text; the limit is {CHARACTERS:,}.")


def check_reply_size(characters: int, aligned_words: int) -> None:
    """Refuse a request whose reply would have too many characters or aligned words."""
    if characters > REPLY_CHARACTERS:
        raise TooLarge(
            f"With its `n_best`, prefix and glossary the reply would have {characters:,} characters of text or more; "
            f"the limit is {REPLY_CHARACTERS:,}."
        )
    if aligned_words > ALIGNED_WORDS:
        raise TooLarge(
            f"With its `n_best` the reply would align {aligned_words:,} words or more; the limit is {ALIGNED_WORDS:,}. "
            "Set `align` to false, and `align_sentences` too, or send less."
        )


def check_reply_bytes(size: int) -> None:
    if size > REPLY_BYTES:
        raise TooLarge(
            f"The reply is larger than the limit of {REPLY_BYTES:,} bytes. Set `align` to false, or send less."
        )
