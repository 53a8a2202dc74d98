"""Decides who a request is from. Only its key can say which tenant that is."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from memstream.api.keys import Keyring
from memstream.calls import Permission
from memstream.errors import AccessDeniedError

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
        if "authorization" in headers:
            # Else callers who believe themselves to be different tenants would share one.
            raise UnknownKeyError("this server has no keys, so it takes none; `memstream keys create` makes one")
        return OPEN_TENANT
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise UnknownKeyError("send an API key as `Authorization: Bearer KEY`")
    if (key := keyring.find(secret.strip())) is None:
        raise UnknownKeyError("the API key is unknown or revoked")
    if needs and needs not in key.scopes:
        raise AccessDeniedError(f"the API key lacks the scope `{needs}`")
    return key.tenant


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
