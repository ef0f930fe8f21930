"""Who may translate, who may see what is stored, and who may load and unload."""

import hmac
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from sanic import Request

from nmtserve.contract.errors import Forbidden, Unauthorized
from nmtserve_frontend.options import FrontendOptions

KEY_SCHEMES = ("bearer", "deepl-auth-key")
PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".svc")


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
    request.ctx.key = key
    request.ctx.owner = hmac.new((options.triton_secret or "").encode(), key.encode(), "sha256").hexdigest()


def owner_of(request: Request) -> str:
    """Stands for the key that `require_user` accepted."""
    return str(request.ctx.owner) if request.app.ctx.options.api_keys else ""


async def store_owner(request: Request) -> str:
    """Likewise, but the same for every frontend and after a restart."""
    owner: str = await request.app.ctx.database.owner(request.ctx.key if request.app.ctx.options.api_keys else "")
    return owner


async def glossary_owner(request: Request) -> str:
    """Without keys, a page could list the glossaries by pointing its own domain at this server."""
    options: FrontendOptions = request.app.ctx.options
    require_own_origin(request)
    if not (options.api_keys or is_private(name := host_name(request)) or name in options.store.public_hosts):
        raise Forbidden(f"Without API keys, glossaries are served at {name} only if --public-host names it.")
    return await store_owner(request)


def require_own_origin(request: Request) -> None:
    # A proxy may hide our origin. No other can send that header, as no preflight allows it.
    if is_cross_origin(request) and "x-requested-with" not in request.headers:
        raise Forbidden("A web page from another origin may not use what is stored here.")


def require_admin(request: Request) -> None:
    options: FrontendOptions = request.app.ctx.options
    if is_cross_origin(request):
        raise Forbidden("A web page from another origin may not load or unload models.")
    if options.admin_key:
        if not (key := header_key(request)):
            raise MissingKey("Loading and unloading models needs the admin key.")
        if not is_one_of(key, [options.admin_key]):
            raise Forbidden("That is not the admin key.")
    # Keys show that others reach this server, perhaps through a proxy. The Host check stops DNS rebinding.
    elif options.api_keys or not is_loopback(options.address) or not names_this_machine(host_name(request)):
        raise Forbidden("Loading and unloading models needs an admin key here. Set NMTSERVE_ADMIN_KEY on the server.")


def header_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() in KEY_SCHEMES else ""


def is_one_of(key: str, valid: Iterable[str | None]) -> bool:
    given = key.encode(errors="replace")
    return any(hmac.compare_digest(given, other.encode()) for other in valid if other)


def is_cross_origin(request: Request) -> bool:
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host", "")


def host_name(request: Request) -> str:
    with suppress(ValueError):
        return (urlsplit(f"//{request.headers.get('host', '')}").hostname or "").removesuffix(".")
    return ""


def is_private(name: str) -> bool:
    """An address, or a name that nobody can register."""
    with suppress(ValueError):
        return bool(ip_address(name))
    return "." not in name or name.endswith(PRIVATE_DOMAINS)


def names_this_machine(name: str) -> bool:
    with suppress(ValueError):
        return name == "localhost" or is_loopback(name)
    return False


def is_loopback(address: str) -> bool:
    return ip_address(address).is_loopback
