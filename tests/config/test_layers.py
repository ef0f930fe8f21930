import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from nmtserve.config.inference_options import merge
from nmtserve.config.layers import Defaults, read_layer
from nmtserve.config.model import InferenceOptions, OptionMapping, SourceTag, read_config
from nmtserve.contract.errors import InvalidInput
from nmtserve.text.glossary import find_terms

OPTIONS = InferenceOptions(
    {"type": "object", "properties": {"tone": {"enum": ["formal"]}, "search": {"type": "object"}}},
    [OptionMapping("tone", "preprocess/tone/value"), OptionMapping("search/width", ["beam_size", "n_best"])],
)

layers = st.fixed_dictionaries(
    {},
    optional={
        "target": st.sampled_from(["de", "fr"]),
        "beam_size": st.integers(1, 16),
        "align": st.booleans(),
        "glossary": st.dictionaries(st.sampled_from("abc"), st.sampled_from("xyz")),
    },
)


@pytest.fixture(scope="module")
def config(starter_repository):
    starter = read_config(starter_repository / "t5-small" / "1")
    tone = SourceTag({"formal": "<extra_id_0>"}, name="tone")
    return replace(starter, preprocess=(*starter.preprocess, tone), inference_options=OPTIONS)


def terms(resolved):
    """Return what the resolved glossaries make of the words a, b and c."""
    text = "a b c"
    return {text[start]: term.text for start, _, term in find_terms(text, resolved.glossaries, [], "en")}


@given(st.lists(layers, max_size=4))
def test_layers_are_a_deep_merge(config, given_layers):
    expected = {"target": "de", "beam_size": None, "align": True, "glossary": {}}
    for layer in given_layers:
        expected = merge(expected, layer)
    defaults = Defaults("m", config)
    resolved = defaults.resolve(map(read_layer, given_layers), {})
    assert terms(resolved) == expected.pop("glossary")
    assert {key: getattr(resolved.config, key) for key in expected} == expected
    assert defaults.resolve([], {}).config == config


def test_options_are_mapped_last(config):
    options = {"tone": "formal", "search": {"width": 5}}
    resolved = Defaults("m", config).resolve([read_layer({"beam_size": 2})], options)
    assert resolved.config.beam_size == resolved.config.n_best == 5
    assert resolved.config.preprocess[1].value == "formal"


@pytest.mark.parametrize(
    ("options", "named"), [({"tone": "rude"}, "tone"), ({"mood": 1}, "mood"), ({"search": {"width": 99}}, "beam_size")]
)
def test_bad_options_are_named(config, options, named):
    with pytest.raises(InvalidInput, match=named):
        Defaults("m", config).resolve([], options)


def test_the_files_glossary_stays_out_of_other_languages(config):
    defaults = Defaults("m", replace(config, glossary={"a": "x", "b": "b"}))
    assert terms(defaults.resolve([], {})) == {"a": "x", "b": "b"}
    assert terms(defaults.resolve([read_layer({"target": "FR-ca"})], {})) == {"b": "b"}
