"""Who may translate, and who may load and unload."""

import hmac
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from sanic import Request

from nmtserve.contract.errors import Forbidden, Unauthorized
from nmtserve_frontend.options import FrontendOptions

KEY_SCHEMES = ("bearer", "deepl-auth-key")


class MissingKey(Unauthorized):
    pass


def require_user(request: Request, key_parameter: str | None = None) -> None:
    options: FrontendOptions = request.app.ctx.options
    if not options.api_keys:
        return
    if not (key := key_parameter or header_key(request)):
        raise MissingKey("This server needs an API key.")
    if not is_one_of(key, (*options.api_keys, options.admin_key)):
        raise Unauthorized("The API key is not valid.")
    request.ctx.owner = hmac.new((options.triton_secret or "").encode(), key.encode(), "sha256").hexdigest()


def owner_of(request: Request) -> str:
    """Stands for the key that `require_user` accepted."""
    return str(request.ctx.owner) if request.app.ctx.options.api_keys else ""


def require_admin(request: Request) -> None:
    options: FrontendOptions = request.app.ctx.options
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != host:
        raise Forbidden("A web page from another origin may not load or unload models.")
    if options.admin_key:
        if not (key := header_key(request)):
            raise MissingKey("Loading and unloading models needs the admin key.")
        if not is_one_of(key, [options.admin_key]):
            raise Forbidden("That is not the admin key.")
    # Keys show that others reach this server, perhaps through a proxy. The Host check stops DNS rebinding.
    elif options.api_keys or not is_loopback(options.address) or not names_this_machine(host):
        raise Forbidden("Loading and unloading models needs an admin key here. Set NMTSERVE_ADMIN_KEY on the server.")


def header_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() in KEY_SCHEMES else ""


def is_one_of(key: str, valid: Iterable[str | None]) -> bool:
    given = key.encode(errors="replace")
    return any(hmac.compare_digest(given, other.encode()) for other in valid if other)


def names_this_machine(host_header: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host_header}").hostname or ""
        return name == "localhost" or is_loopback(name)
    return False


def is_loopback(address: str) -> bool:
    return ip_address(address).is_loopback
