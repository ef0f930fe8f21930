"""What the frontend and the model share, on the two sides of Triton.

`tensors`, `settings`, `replies` and `errors` define a request and its answer, `limits` bounds them, and `json_input`
reads them. `mail` packs several requests into one call, and `access` guards Triton's own APIs. `languages`,
`detection` and `prose` let both sides agree on what language a text is in. `channel`, `cores` and `locks` are for the
processes that both sides run.
"""
