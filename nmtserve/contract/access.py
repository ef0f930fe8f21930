"""The key to Triton's repository, shared-memory, logging and trace APIs. A load call can upload code."""

import hashlib

KEY_NAME = "nmtserve-key"
RESTRICTED_APIS = "model-repository,shared-memory,logging,trace"


def triton_key(secret: str) -> str:
    """Derive Triton's key from the admin key, so that Triton and its models never hold the admin key itself."""
    return hashlib.sha256(f"triton:{secret}".encode()).hexdigest()
