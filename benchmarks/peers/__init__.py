"""The servers that nmtserve is compared with. Each runs in an environment of its own, without nmtserve.

`engine.py` has the model as they all use it, from the settings in PEER_SETTINGS. The other modules each serve it.
"""
