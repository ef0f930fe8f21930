"""The Sanic frontend: wire formats, routing, keys and limits. It loads no model and no tokenizer."""
