import hashlib
import json

import pytest

from memstream import InvalidInputError, Settings, UnavailableError
from memstream.api import keys
from memstream.api.server import open_service
from memstream.calls import CALLS
from tests.serving import new_key


def test_only_a_keys_hash_is_kept_in_a_private_file(tmp_path):
    path = tmp_path / "keys.json"
    secret = new_key(path, "acme")
    assert secret[-40:] not in path.read_text()
    assert json.loads(path.read_text())["keys"][0]["sha256"] == hashlib.sha256(secret.encode()).hexdigest()
    assert path.stat().st_mode & 0o777 == 0o600


def test_every_route_wants_a_known_key(server):
    key = server.key()
    stored_hash = keys.fingerprint(key)
    for given in ("", "Bearer", f"Basic {key}", f"Bearer {key}x", f"Bearer {stored_hash}"):
        replies = [server.http.post(call.path, headers={"Authorization": given}) for call in CALLS]
        assert {(reply.status_code, reply.headers["www-authenticate"]) for reply in replies} == {(401, "Bearer")}


def test_a_scope_opens_its_own_routes(server):
    def opened(scope):
        headers = {"Authorization": f"Bearer {server.key(scopes=[scope])}"}
        return " ".join(call.name for call in CALLS if server.http.post(call.path, headers=headers).status_code != 403)

    assert opened("read") == "status search context ask facts memories get export flush"
    assert opened("write") == "add status update restore flush"
    assert opened("erase") == "status delete forget flush"


def test_revoking_the_last_key_or_losing_the_file_admits_nobody(server):
    key, path = server.key(), server.service.keyring.path
    assert server.post("facts", key).status_code == 200
    keys.revoke_key(path, key)
    assert [server.post("facts", given).status_code for given in (key, None)] == [401, 401]
    path.unlink()
    assert [server.post("facts", given).status_code for given in (key, None)] == [401, 401]


def test_a_broken_file_admits_nobody_until_it_is_mended(server):
    key, path = server.key(), server.service.keyring.path
    whole = path.read_text()
    assert server.post("facts", key).status_code == 200
    path.write_text(whole[:-9])
    assert [server.post("facts", given).status_code for given in (key, None)] == [503, 401]
    assert server.http.get("/readyz").json()["detail"] == "down: keys"
    path.write_text(whole)
    assert [server.http.get("/readyz").status_code, server.post("facts", key).status_code] == [200, 200]


def test_a_mounted_file_is_read_again_when_its_link_is_swapped(tmp_path):
    old, new = new_key(tmp_path / "v1/keys.json", "old"), new_key(tmp_path / "v2/keys.json", "new")
    (tmp_path / "data").symlink_to("v1")
    keyring = keys.Keyring(tmp_path / "data/keys.json", required=True)
    assert (keyring.find(old).tenant, keyring.find(new)) == ("old", None)
    (tmp_path / "next").symlink_to("v2")
    (tmp_path / "next").replace(tmp_path / "data")
    assert (keyring.find(old), keyring.find(new).tenant) == (None, "new")
    (tmp_path / "v2/keys.json").write_text("[]")
    with pytest.raises(UnavailableError, match="cannot read its keys"):
        keyring.find(new)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "memory.example"])
def test_without_keys_only_loopback_is_bound(tmp_path, host):
    with pytest.raises(InvalidInputError, match="binds only to loopback"):
        open_service(tmp_path, Settings(), host)


def test_without_keys_foreign_hosts_and_origins_are_refused(server):
    def status(**headers):
        return server.http.post("/v1/facts", json={"user_id": "ada"}, headers=headers).status_code

    assert [status(host=host) for host in ("localhost:80", "127.0.0.1", "[::1]:8000")] == [200] * 3
    assert [status(host=host) for host in ("app.example", "localhost.example", "a@localhost", "[")] == [403] * 4
    origins = (server.url, "http://app.example", "null", "http://127.0.0.1:1")
    assert [status(origin=origin) for origin in origins] == [200, 403, 403, 403]
    assert status(authorization="Bearer any") == 401
    assert status(host="app.example", authorization=f"Bearer {server.key()}") == 200
