"""The one translation call behind every wire format.

`service` is that call. For each text it asks `detection` for the language, `routing` for the model or two, and
`glossaries` for the stored terms. `pivot` joins the results of two models into one.
"""
