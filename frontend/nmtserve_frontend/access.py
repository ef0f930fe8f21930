"""Who may translate, who may see what is stored, and who may load and unload."""

import hmac
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from sanic import Request

from nmtserve.contract.errors import Forbidden, Unauthorized
from nmtserve_frontend.options import FrontendOptions

KEY_SCHEMES = ("bearer", "deepl-auth-key")
PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".svc")


class MissingKey(Unauthorized):
    """The request has no key at all, which LibreTranslate's clients tell apart from a wrong one."""


def require_user(request: Request, key_parameter: str | None = None) -> None:
    """Refuse a request without a valid API key, if the server has keys. A parameter wins over the header."""
    options: FrontendOptions = request.app.ctx.options
    if not options.api_keys:
        return
    key = key_parameter or header_key(request)
    if not key:
        raise MissingKey("This server needs an API key.")
    if not is_one_of(key, (*options.api_keys, options.admin_key)):
        raise Unauthorized("The API key is not valid.")

    secret = (options.triton_secret or "").encode()
    request.ctx.key = key
    request.ctx.owner = hmac.new(secret, key.encode(), "sha256").hexdigest()


def owner_of(request: Request) -> str:
    """Return the digest by which models know the key that `require_user` accepted."""
    return str(request.ctx.owner) if request.app.ctx.options.api_keys else ""


async def store_owner(request: Request) -> str:
    """Return the digest by which the store knows that key. It is the same on every frontend and after a restart."""
    key = request.ctx.key if request.app.ctx.options.api_keys else ""
    owner: str = await request.app.ctx.database.owner(key)
    return owner


async def glossary_owner(request: Request) -> str:
    """Return the `store_owner`, if the request may use glossaries at all."""
    options: FrontendOptions = request.app.ctx.options
    require_own_origin(request)
    if not options.api_keys:
        # Without keys, a page could list the glossaries by pointing its own domain at this server.
        host = host_name(request)
        if not is_private(host) and host not in options.store.public_hosts:
            raise Forbidden(f"Without API keys, glossaries are served at {host} only if --public-host names it.")
    return await store_owner(request)


def require_own_origin(request: Request) -> None:
    """Refuse a request from a web page that this server did not serve."""
    # A proxy may hide our origin. No other can send that header, as no preflight allows it.
    if is_cross_origin(request) and "x-requested-with" not in request.headers:
        raise Forbidden("A web page from another origin may not use what is stored here.")


def require_admin(request: Request) -> None:
    """Refuse a request without the admin key. A server that has none admits only its own machine."""
    options: FrontendOptions = request.app.ctx.options
    if is_cross_origin(request):
        raise Forbidden("A web page from another origin may not load or unload models.")

    if options.admin_key:
        key = header_key(request)
        if not key:
            raise MissingKey("Loading and unloading models needs the admin key.")
        if not is_one_of(key, [options.admin_key]):
            raise Forbidden("That is not the admin key.")
        return

    # Keys show that others reach this server, perhaps through a proxy. The Host check stops DNS rebinding.
    is_local = not options.api_keys and is_loopback(options.address) and names_this_machine(host_name(request))
    if not is_local:
        raise Forbidden("Loading and unloading models needs an admin key here. Set NMTSERVE_ADMIN_KEY on the server.")


def header_key(request: Request) -> str:
    """Return the key in the Authorization header, or an empty string."""
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() in KEY_SCHEMES else ""


def is_one_of(key: str, valid_keys: Iterable[str | None]) -> bool:
    """Return whether a key is valid, without the timing showing how much of it is right."""
    given = key.encode(errors="replace")
    return any(hmac.compare_digest(given, valid.encode()) for valid in valid_keys if valid)


def is_cross_origin(request: Request) -> bool:
    origin: str | None = request.headers.get("origin")
    host: str = request.headers.get("host", "")
    if origin is None:
        return False
    _, _, origin_host = origin.partition("://")
    return origin_host != host


def host_name(request: Request) -> str:
    """Return the Host header without its port and final dot, or an empty string if it is malformed."""
    host = request.headers.get("host", "")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
    return name.removesuffix(".")


def is_private(host: str) -> bool:
    """Return whether a host is an IP address, or a name that nobody can register."""
    try:
        ip_address(host)
    except ValueError:
        return "." not in host or host.endswith(PRIVATE_DOMAINS)
    return True


def names_this_machine(host: str) -> bool:
    try:
        return host == "localhost" or is_loopback(host)
    except ValueError:
        return False


def is_loopback(address: str) -> bool:
    return ip_address(address).is_loopback
