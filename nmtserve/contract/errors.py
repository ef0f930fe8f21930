"""Errors whose message is fit to show to a user, each with the HTTP status it stands for."""

import traceback


class NmtserveError(Exception):
    """The base of all errors whose message a user may see."""

    status = 500


class InvalidInput(NmtserveError):
    status = 400


class UnknownGlossary(InvalidInput):
    """The model does not hold a stored glossary, so the frontend must send its terms."""


class Unauthorized(NmtserveError):
    status = 401


class Forbidden(NmtserveError):
    status = 403


class NotFound(NmtserveError):
    status = 404


class TooLarge(NmtserveError):
    status = 413


class NoRoom(TooLarge):
    """The store has no room for what was sent."""


class TooMany(NmtserveError):
    status = 429


class Unavailable(NmtserveError):
    status = 503


class TimedOut(NmtserveError):
    status = 504


# Triton passes on only a status and a message. For the frontend, the message of one of these starts with its code.
CODES: dict[type[NmtserveError], str] = {TimedOut: "[timed_out] ", UnknownGlossary: "[unknown_glossary] "}


def coded_message(error: NmtserveError) -> str:
    """Return the error's message, after its code if it has one."""
    return CODES.get(type(error), "") + str(error)


def error_with_code(message: str) -> NmtserveError | None:
    """Return the error whose code the message starts with, if there is one."""
    for error_class, code in CODES.items():
        if message.startswith(code):
            return error_class(message.removeprefix(code))
    return None


def describe_crash(error: BaseException) -> str:
    """Describe an unexpected error for the log. Its message is left out, as that may quote a user's text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{type(error).__name__} at\n{frames}".rstrip()
