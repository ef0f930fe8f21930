import io

import sentencepiece

from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from nmtserve.text.casing import ordinary_case


def test_only_a_language_with_title_case_loses_its_capitals():
    assert ordinary_case("Wo sind Sie?", lambda _: 0, has_title_case=False) == "Wo sind Sie?"
    assert ordinary_case("Close All Tabs", lambda _: 0, has_title_case=True) == "Close all tabs"


def test_names_keep_their_capital_where_scores_are_ranks(tmp_path):
    lines = [f"we go to the long pond on {day} and don a hat" for day in range(300)]
    lines += [f"{day} in London {day}" for day in range(50)]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*lines, "Go Pond"]),
        model_writer=model,
        model_type="bpe",
        vocab_size=80,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    (tmp_path / "model").write_bytes(model.getvalue())
    likelihood = SentencePieceTokenizer(tmp_path / "model").likelihood
    assert ordinary_case("Go to London", likelihood, has_title_case=True) == "Go to London"
    assert ordinary_case("Go to Pond", likelihood, has_title_case=True) == "Go to pond"
