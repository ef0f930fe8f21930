"""Software's message catalogues. Their entries depend on the target, and on what is translated already."""
