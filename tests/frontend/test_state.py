import pytest

from nmtserve_frontend.cluster.state import Answered, LoadFailed, Status, View, after, combined
from tests.frontend.descriptions import described

OLD, NEW = described("en", "de"), described("en", "fr")
READY = Status("ready", OLD)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (["load started"], READY),
        (["load started", Answered(NEW, is_new=True)], Status("ready", NEW)),
        ([LoadFailed("no file", old_one_serves=True), Answered(OLD)], Status("ready", OLD, "no file")),
        ([LoadFailed("no file", old_one_serves=True), Answered(NEW, is_new=True)], Status("ready", NEW)),
        (["unloaded"], Status("unloaded", OLD)),
        (["unloaded", "load started"], Status("loading", OLD)),
        (["died", "load started"], Status("recovering", OLD)),
        (["died", "load started", LoadFailed("no file"), LoadFailed(None)], Status("failed", OLD, "no file")),
        (["lost contact"], Status("unavailable", OLD)),
        (["lost contact", "seen loading"], Status("loading", OLD)),
    ],
)
def test_events(events, expected):
    status = READY
    for event in events:
        status = after(status, event)
    assert status == expected


def test_a_model_counts_as_it_is_where_it_is_best_off():
    down = View({"a": Status("unavailable"), "b": Status("unavailable", OLD)}, "down")
    up = View({"a": READY, "b": Status("failed", error="no file")}, None)
    assert combined([down, up]) == combined([up, down]) == up
    assert (combined([down]).error, combined([]).error) == ("down", "Triton cannot be reached.")
    assert "failed to load: no file" in str(up.not_served("b"))
