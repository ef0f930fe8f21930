"""From a text to its translation: mask, decode, check, retry, restore."""
