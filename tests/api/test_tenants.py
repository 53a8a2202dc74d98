import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from memstream import NotFoundError
from tests.doubles import said, statuses

TENANTS = range(20)
USERS = ("ada", "*")


def lockers(value):
    return set(re.findall(r"LK\d+X", str(value)))


def test_twenty_tenants_with_the_same_user_ids_see_and_change_only_their_own(start):
    server = start(max_bulk_in_flight=20)

    def write(tenant):
        message = said("m1", f"My locker number is LK{tenant}X.")
        receipts = [clients[tenant].add([message], user_id=user, session_id="s") for user in USERS]
        assert [statuses(receipt) for receipt in receipts] == [["stored"], ["stored"]]
        read(tenant)
        ids = [clients[tenant].memories(user_id="ada").items[0].id, clients[tenant].facts(user_id="ada")[0].id]
        return receipts[0], ids

    def read(tenant):
        client = clients[tenant]
        for user in USERS:
            seen = [
                client.search("locker", user_id=user),
                client.context("locker", user_id=user),
                client.ask("What is my locker number?", user_id=user),
                client.facts(user_id=user, history=True),
                client.get(client.memories(user_id=user).items[0].id, user_id=user),
                client.memories(user_id=user),
                json.dumps(list(client.export(user_id=user))),
            ]
            assert [lockers(item) for item in seen] == [{f"LK{tenant}X"}] * 7

    def try_the_neighbours(tenant):
        client, (receipt, ids) = clients[tenant], written[tenant - 1]
        for memory_id in ids:
            for call in (client.get, client.delete, lambda id, user_id: client.update(id, "x", user_id=user_id)):
                with pytest.raises(NotFoundError):
                    call(memory_id, user_id="ada")
        # A receipt is judged by the caller's own ledger, which does not hold that message.
        forged = server.post("status", keys[tenant], receipt=as_pending(receipt)).json()
        assert forged["messages"][0]["status"] in ("pending", "conflict", "erased")

    def as_pending(receipt):
        return {"user_id": "ada", "messages": [{"id": "m1", "status": "pending", "token": receipt.messages[0].token}]}

    def erase(tenant):
        selector = [{"everything": True}, {"session_id": "s"}, {"message_ids": ["m1"]}][tenant % 3]
        records = list(clients[tenant].export(user_id="*"))
        assert statuses(clients[tenant].forget(user_id="ada", **selector)) == ["erased"]
        assert statuses(clients[tenant].restore(records, user_id="copy")) == ["stored"]

    keys = [server.key(f"tenant-{tenant}") for tenant in TENANTS]
    with ExitStack() as stack, ThreadPoolExecutor(20) as pool:
        clients = [stack.enter_context(server.client(key)) for key in keys]
        written = list(pool.map(write, TENANTS))
        list(pool.map(try_the_neighbours, TENANTS))
        list(pool.map(erase, TENANTS[::2]))
        list(pool.map(read, TENANTS[1::2]))
        counts = [[len(client.memories(user_id=user).items) for user in ("ada", "copy")] for client in clients]
    assert counts == [[0, 1], [1, 0]] * 10


def test_nothing_in_a_request_names_a_tenant(server):
    ours, theirs = server.key("ours"), server.key("theirs")
    server.post("messages", theirs, messages="I keep bees.")
    assert server.post("memories", ours, tenant="theirs").status_code == 422
    headers = {"Authorization": f"Bearer {ours}", "X-Tenant": "theirs"}
    assert (
        server.http.post("/v1/memories?tenant=theirs", json={"user_id": "ada"}, headers=headers).json()["items"] == []
    )
