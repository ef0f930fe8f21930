"""Text to pieces and back, keeping the place of each piece in the text."""
