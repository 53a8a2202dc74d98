"""Who may call the tools over HTTP. The tenant and the user are fixed, so a key only admits."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field

from memstream.api.access import UnknownKeyError, bearer_of, refuse_key, tenant_of
from memstream.api.keys import Keyring, fingerprint
from memstream.calls import Permission
from memstream.errors import AccessDeniedError


@dataclass(frozen=True, slots=True)
class StoreGate:
    """Before a folder: the keys of the store that are for this tenant, each within its scopes."""

    keyring: Keyring
    tenant: str

    def has_keys(self) -> bool:
        return self.keyring.required

    def admit(self, headers: Mapping[str, str], needs: Permission | None) -> None:
        if tenant_of(headers, self.keyring, needs) != self.tenant and self.has_keys():
            raise AccessDeniedError("the API key is for another tenant")


@dataclass(frozen=True, slots=True)
class RelayGate:
    """Before a server: only the key that is used there, so that a caller gains nothing by coming this way.

    That server checks the key's scopes, and whether it was revoked.
    """

    api_key: str | None = field(repr=False)

    def has_keys(self) -> bool:
        return bool(self.api_key)

    def admit(self, headers: Mapping[str, str], needs: Permission | None) -> None:
        if not self.api_key:
            refuse_key(headers)
        elif not hmac.compare_digest(fingerprint(bearer_of(headers)), fingerprint(self.api_key)):
            raise UnknownKeyError("the API key is not the one that this server was started with")


Gate = StoreGate | RelayGate
