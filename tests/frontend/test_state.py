import pytest

from nmtserve_frontend.cluster.state import Answered, LoadFailed, ModelStatus, TritonStatus, after, combined
from tests.frontend.descriptions import described

OLD, NEW = described("en", "de"), described("en", "fr")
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
        status = after(status, event)
    assert status == expected


def test_a_model_counts_as_it_is_where_it_is_best_off():
    down = TritonStatus({"a": ModelStatus("unavailable"), "b": ModelStatus("unavailable", OLD)}, "down")
    up = TritonStatus({"a": READY, "b": ModelStatus("failed", error="no file")}, None)
    assert combined([down, up]) == combined([up, down]) == up
    assert (combined([down]).error, combined([]).error) == ("down", "Triton cannot be reached.")
    assert "failed to load: no file" in str(up.not_served("b"))
