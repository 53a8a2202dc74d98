"""Decides who a request is from. Only its key can say which tenant that is."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from memstream.api.keys import Keyring
from memstream.calls import Permission
from memstream.errors import AccessDeniedError, InvalidInputError

OPEN_TENANT = "default"


class UnknownKeyError(AccessDeniedError):
    """Answered by 401, where other refusals are 403."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def tenant_of(headers: Mapping[str, str], keyring: Keyring, needs: Permission | None) -> str:
    if not keyring.required:
        refuse_key(headers)
        return OPEN_TENANT
    if (key := keyring.find(bearer_of(headers))) is None:
        raise UnknownKeyError("the API key is unknown or revoked")
    if needs and needs not in key.scopes:
        raise AccessDeniedError(f"the API key lacks the scope `{needs}`")
    return key.tenant


def bearer_of(headers: Mapping[str, str]) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise UnknownKeyError("send an API key as `Authorization: Bearer KEY`")
    return secret.strip()


def refuse_key(headers: Mapping[str, str]) -> None:
    """For a server without keys, where callers who believe themselves to be different tenants would share one."""
    if "authorization" in headers:
        raise UnknownKeyError("this server has no keys, so it takes none; `memstream keys create` makes one")


def require_loopback(host: str, remedy: str) -> None:
    if not is_loopback(host):
        raise InvalidInputError(f"without keys the server binds only to loopback, not to {host!r}. {remedy}")


def require_local(headers: Mapping[str, str]) -> None:
    """Without keys, a web page could reach the server through the user's browser, or by rebinding its own name."""
    host = headers.get("host", "")
    try:
        is_local = is_loopback(urlsplit(f"//{host}").hostname or "") and "@" not in host
    except ValueError:
        is_local = False
    if not is_local:
        raise AccessDeniedError("without keys, the Host header must name a loopback address")
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
        raise AccessDeniedError("without keys, requests with a foreign Origin header are refused")
