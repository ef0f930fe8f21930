"""Errors whose message is fit to show to a user, each with the HTTP status it stands for."""

import traceback


class NmtserveError(Exception):
    status = 500


class InvalidInput(NmtserveError):
    status = 400


class Unauthorized(NmtserveError):
    status = 401


class Forbidden(NmtserveError):
    status = 403


class NotFound(NmtserveError):
    status = 404


class TooLarge(NmtserveError):
    status = 413


class NoRoom(TooLarge):
    """In the store."""


class TooMany(NmtserveError):
    status = 429


class Unavailable(NmtserveError):
    status = 503


class TimedOut(NmtserveError):
    status = 504


def describe_crash(error: BaseException) -> str:
    """An unexpected error for the log: where it happened, without its message, which may quote a user's text."""
    return f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
