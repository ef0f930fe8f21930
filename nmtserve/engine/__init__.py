"""Tokens in, tokens out: tokenizers, the sentence pool and CTranslate2."""
