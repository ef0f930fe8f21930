"""Starting and supervising the Triton process.

`supervisor` is `nmtserve triton`: it keeps one Triton running. `embedded` runs that supervisor under `nmtserve serve`.
`command` builds Triton's command line, and `environment` its variables, around the Python that `model_python` finds for
the model processes. `secret_arguments` hides Triton's key from /proc, and `lifetime` ties a child to its parent.
"""
