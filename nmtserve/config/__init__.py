"""A model's config.json, and how a request's settings are merged into it.

`model` declares the file's schema and reads it. `layers` lays a request's overrides over the result, and last of all
has `inference_options` map the request's `options` onto the config.
"""
