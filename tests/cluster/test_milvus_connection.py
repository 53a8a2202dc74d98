import select
import socket
import threading
import time
from contextlib import closing

import pytest

from deploy.local.process import HOST
from memstream.backends.milvus.server import Server
from memstream.settings import Settings


def relay(listener, port, sent):
    """Joins one client to the port until either hangs up, and adds the client's bytes to `sent`."""
    with listener.accept()[0] as client, socket.create_connection((HOST, port)) as server:
        while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 16):
            if source is client:
                sent.extend(data)
            (server if source is client else client).sendall(data)


@pytest.mark.local_services
def test_an_idle_connection_sends_no_pings(backing):
    """The server hangs up after a few, and a call that is in flight then fails."""
    sent = bytearray()
    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=relay, args=(listener, backing.processes["milvus"].port, sent), daemon=True).start()
        with closing(Server(Settings(milvus_uri=f"http://{HOST}:{listener.getsockname()[1]}"))) as server:
            assert not server.has("missing")
            time.sleep(5)  # gRPC measures the bandwidth just after a call.
            settled = bytes(sent)
            time.sleep(12)  # pymilvus would ping every 10 s.
            assert sent == settled != b""
