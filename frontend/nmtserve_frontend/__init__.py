"""The Sanic frontend: wire formats, routing, keys and limits. It loads no model and no tokenizer.

`server` runs the `app` in one process or, with `processes` and `load`, in several. A request passes `access` and a
handler in `api`, which calls `core` to route it and `cluster` to reach a Triton. `store` keeps glossaries and
documents, `jobs` translates those documents, and `page` is the web page.
"""
