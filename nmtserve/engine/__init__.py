"""Tokens in, tokens out: tokenizers, the queue of sentences, and two engines behind one protocol."""
