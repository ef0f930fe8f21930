"""LibreTranslate, given T5's task prefix and spared its neural sentence splitter. Takes LibreTranslate's options."""

from argostranslate.sbd import MiniSBDSentencizer
from argostranslate.tokenizer import SentencePieceTokenizer
from libretranslate.main import main

from benchmarks.peers.engine import source_tokens

if __name__ == "__main__":
    SentencePieceTokenizer.encode = lambda _, sentence: source_tokens(sentence)
    MiniSBDSentencizer.split_sentences = lambda _, paragraph: [paragraph]
    main()
