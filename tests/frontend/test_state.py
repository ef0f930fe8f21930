import pytest

from nmtserve_frontend.cluster.state import (
    Answered,
    LoadFailed,
    ModelStatus,
    TritonStatus,
    apply_event,
    combine_statuses,
)
from tests.frontend.descriptions import described

OLD = described("en", "de")
NEW = described("en", "fr")
READY = ModelStatus("ready", OLD)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (["load started"], READY),
        (["load started", Answered(NEW, is_new=True)], ModelStatus("ready", NEW)),
        ([LoadFailed("no file", old_one_serves=True), Answered(OLD)], ModelStatus("ready", OLD, "no file")),
        ([LoadFailed("no file", old_one_serves=True), Answered(NEW, is_new=True)], ModelStatus("ready", NEW)),
        (["unloaded"], ModelStatus("unloaded", OLD)),
        (["unloaded", "load started"], ModelStatus("loading", OLD)),
        (["died", "load started"], ModelStatus("recovering", OLD)),
        (["died", "load started", LoadFailed("no file"), LoadFailed(None)], ModelStatus("failed", OLD, "no file")),
        (["lost contact"], ModelStatus("unavailable", OLD)),
        (["lost contact", "seen loading"], ModelStatus("loading", OLD)),
    ],
)
def test_events(events, expected):
    status = READY
    for event in events:
        status = apply_event(status, event)
    assert status == expected


def test_a_model_counts_as_it_is_where_it_is_best_off():
    down = TritonStatus({"a": ModelStatus("unavailable"), "b": ModelStatus("unavailable", OLD)}, "down")
    up = TritonStatus({"a": READY, "b": ModelStatus("failed", error="no file")}, None)
    assert combine_statuses([down, up]) == combine_statuses([up, down]) == up
    assert (combine_statuses([down]).error, combine_statuses([]).error) == ("down", "Triton cannot be reached.")
    assert "failed to load: no file" in str(up.not_served("b"))
