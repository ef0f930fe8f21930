"""Reconciles the versions of one document or list. A record has several after a merge of branches, or a killed run."""

from collections.abc import Sequence

from nmtserve.record.facts import NO_SOURCE, FileLine, Mark
from nmtserve.record.pairing import equal_runs, pair

Version = Sequence[Mark]


def is_order_doubtful(versions: Sequence[Version], files: Sequence[FileLine]) -> bool:
    """Return whether the versions differ in their order, or a run was killed while it wrote one of them.

    If so, the place of an edited text says nothing of its source.
    """
    if len(versions) > 1 and any(line.replaces for line in files):
        return True
    sources = [source_digests(version) for version in versions]
    return any(pair(sources[0], other).moved for other in sources[1:])


def source_digests(version: Version) -> list[str]:
    return [mark.source_digest for mark in version if mark.source_digest != NO_SOURCE]


def merge_versions(versions: Sequence[Version]) -> tuple[list[Mark], set[int]]:
    """Return the marks of all versions in one order, and the indexes of the disputed ones, which some version lacks."""
    if not versions:
        return [], set()
    marks = list(versions[0])
    is_disputed = [False] * len(marks)
    for version in versions[1:]:
        marks, is_disputed = merge_two(marks, is_disputed, version)
    return marks, {index for index, flag in enumerate(is_disputed) if flag}


def merge_two(marks: list[Mark], is_disputed: list[bool], version: Version) -> tuple[list[Mark], list[bool]]:
    """Return the marks with those of a further version among them, and for each whether it is disputed."""
    merged: list[Mark] = []
    flags: list[bool] = []
    end = version_end = 0
    for start, version_start, size in equal_runs(digest_pairs(marks), digest_pairs(version)):
        differing = [*marks[end:start], *version[version_end:version_start]]
        merged += differing
        flags += [True] * len(differing)

        end = start + size
        version_end = version_start + size
        merged += marks[start:end]
        flags += is_disputed[start:end]
    return merged, flags


def digest_pairs(version: Version) -> list[tuple[str, str]]:
    return [(mark.source_digest, mark.text_digest) for mark in version]
