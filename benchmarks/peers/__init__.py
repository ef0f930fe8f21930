"""The servers that nmtserve is compared with. Each runs in an environment of its own, without nmtserve."""
