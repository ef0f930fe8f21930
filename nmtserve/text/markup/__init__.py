"""HTML and XML: `tree` parses, `passages` takes the text out, `projection` puts the tags back."""
