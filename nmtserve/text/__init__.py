"""Text as ranges: sentences, words, protected spans and markup. Knows nothing of models."""
