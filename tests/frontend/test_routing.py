import pytest

from nmtserve.contract.errors import InvalidInput, Unavailable
from nmtserve_frontend.cluster.state import ModelStatus, TritonStatus
from nmtserve_frontend.core.routing import Router
from tests.frontend.descriptions import described

MODELS = {
    "broad": ModelStatus("ready", described("en fr es", "de en fr es")),
    "en-de": ModelStatus("ready", described("en", "de")),
    "en-ja": ModelStatus("ready", described("en", "ja")),
    "es-ja": ModelStatus("ready", described("es", "ja")),
    "t5-small": ModelStatus("ready", described("en", "fr ro")),
}


def router(default=None, **changed):
    return Router(TritonStatus(MODELS | changed, error=None), default)


@pytest.mark.parametrize(
    ("requested", "expected"),
    [
        ((None, None, None), [("t5-small", "en", "fr")]),
        ((None, None, "RO"), [("t5-small", "en", "ro")]),
        ((None, "en-GB", "de"), [("en-de", "en", "de")]),  # a specialist before a broad model
        ((None, "en", "fr"), [("t5-small", "en", "fr")]),
        (("broad", None, None), [("broad", "en", "de")]),
        ((None, "fr", "ja"), [("broad", "fr", "en"), ("en-ja", "en", "ja")]),  # through English, not Spanish
    ],
)
def test_routes(requested, expected):
    assert list(router().route(*requested)) == expected


def test_the_default_model_wins_and_one_that_can_serve_wins_over_that():
    assert router("broad").route(None, "en", "de")[0].model == "broad"
    assert router("broad", broad=MODELS["broad"]._replace(state="unloaded")).route(None, "en", "de")[0].model == "en-de"


@pytest.mark.parametrize(
    ("requested", "cause"),
    [
        ((None, "ja", "en-GB"), "The pairs are.*nmtserve add ja-en$"),
        ((None, "ja; rm", "en"), r"\.$"),
        ((None, "en", "en"), "The pairs are"),
        (("en-de", "fr", "ja"), "are: en-de."),
        (("other", None, None), "no model 'other'"),
    ],
)
def test_no_route(requested, cause):
    with pytest.raises(InvalidInput, match=cause):
        router().route(*requested)


def test_a_missing_pair_is_not_final_while_a_model_loads():
    with pytest.raises(Unavailable, match="new is still loading"):
        router(new=ModelStatus("loading")).route(None, "ja", "en")


def test_targets_include_those_behind_a_pivot():
    assert router().targets("fr") == ("de", "en", "es", "ja", "ro")
