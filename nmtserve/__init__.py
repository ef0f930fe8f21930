"""The model's side of nmtserve, and the command that runs it.

Inside Triton, `triton` receives requests, `translation` leads them through their stages with the help of `text` and
`messages`, and `engine` decodes their sentences, all as `config` says. Outside it, `cli` is the command: it imports
models with `models`, starts Triton with `launch`, and translates files with `documents`, `record` and `client`.
`contract` holds what the model shares with the frontend, which is the package `nmtserve_frontend`.
"""
