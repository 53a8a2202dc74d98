"""A stand-in for NebulaGraph's graph service, over its real Thrift protocol. It is not NebulaGraph.

It knows a few statement forms and refuses every other as a syntax error. Each form is a subset of the rule that it
names in vesoft-inc/nebula's `src/parser/parser.yy`, and answers as `tests/tck/features` says. Like the real
service, it learns of a new space or tag late, and it caps the length of a query.

`python -m tests.nebula.server PORT` serves until it is ended.
"""

import itertools
import re
import socket
import socketserver
import sys
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from nebula3.common.ttypes import DataSet, ErrorCode, Row, Value
from nebula3.fbthrift.protocol.THeaderProtocol import THeaderProtocol
from nebula3.fbthrift.transport.THeaderTransport import THeaderTransport
from nebula3.fbthrift.transport.TSocket import TSocket
from nebula3.fbthrift.transport.TTransport import TBufferedTransport, TTransportException
from nebula3.graph import GraphService
from nebula3.graph.ttypes import AuthResponse, ExecutionResponse, VerifyClientVersionResp

MAX_QUERY_BYTES = 4 << 20

NAME = r"`\w+`"
STRING = r'"(?:[^"\\\n]|\\[0-3][0-7]{2}|\\["\\])*"'
VID = r'"[^"\\\n]*"'
KEY = rf"{VID}->{VID}@(?:0|[1-9]\d*)"
EDGE_COLUMNS = r"YIELD src\(edge\) AS src, dst\(edge\) AS dst, rank\(edge\) AS rank"


def many(item):
    return rf"{item}(?:, {item})*"


VALUES = rf":\({many(STRING)}\)"
FORMS = {
    "create_space_sentence": rf"CREATE SPACE IF NOT EXISTS ({NAME}) "
    r"\(partition_num = [1-9]\d*, replica_factor = ([1-9]\d*), vid_type = FIXED_STRING\((\d+)\)\)",
    "use_sentence": rf"USE ({NAME})",
    "create_tag_or_edge_sentence": rf"CREATE (TAG|EDGE) IF NOT EXISTS ({NAME}) \(({many(NAME + ' string')})\)",
    "insert_vertex_sentence": rf"INSERT VERTEX ({NAME}) \(({many(NAME)})\) VALUES ({many(VID + VALUES)})",
    "insert_edge_sentence": rf"INSERT EDGE ({NAME}) \(({many(NAME)})\) VALUES ({many(KEY + VALUES)})",
    "delete_vertex_sentence": rf"DELETE VERTEX ({many(VID)})",
    "delete_edge_sentence": rf"DELETE EDGE ({NAME}) ({many(KEY)})",
    "fetch_vertices_sentence": rf"FETCH PROP ON ({many(NAME)}) ({many(VID)}) "
    rf"YIELD id\(vertex\) AS id((?:, {NAME}\.{NAME} AS [a-z]+_[a-z]+)+)",
    "fetch_edges_sentence": rf"FETCH PROP ON ({NAME}) ({many(KEY)}) {EDGE_COLUMNS}",
    "go_sentence": rf"GO FROM ({many(VID)}) OVER ({many(NAME)})( REVERSELY)? {EDGE_COLUMNS} \| LIMIT (0|[1-9]\d*)",
}


class Refusal(Exception):
    pass


@dataclass
class Space:
    name: str
    vid_bytes: int
    schemas: dict = field(default_factory=dict)
    vertices: dict = field(default_factory=dict)
    edges: dict = field(default_factory=dict)


def names(text):
    return re.findall(r"`(\w+)`", text)


def strings(text):
    def unescaped(found):
        return chr(int(found[1], 8)) if found[1].isdigit() else found[1]

    return [re.sub(r"\\([0-7]{3}|.)", unescaped, item[1:-1]) for item in re.findall(STRING, text)]


class Service(GraphService.Iface):
    """`late` is how many times each of the graph and storage services has yet to learn of a new name."""

    def __init__(self, late=0, password="nebula", storage_hosts=1):
        self.late, self.password, self.storage_hosts = late, password, storage_hosts
        self.spaces, self.sessions, self.statements = {}, {}, []
        self.answering = threading.Event()
        self.answering.set()
        self._asked = Counter()
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    def verifyClientVersion(self, req=None):
        self.answering.wait()
        return VerifyClientVersionResp(error_code=ErrorCode.SUCCEEDED)

    def authenticate(self, username=None, password=None):
        if (username, password) != (b"root", self.password.encode()):
            return AuthResponse(error_code=ErrorCode.E_BAD_USERNAME_PASSWORD, error_msg=b"Invalid password")
        session = next(self._ids)
        self.sessions[session] = None
        return AuthResponse(error_code=0, session_id=session, time_zone_offset_seconds=0, time_zone_name=b"UTC")

    def signout(self, sessionId=None):
        self.sessions.pop(sessionId, None)

    def executeWithParameter(self, sessionId=None, stmt=None, parameterMap=None):
        self.answering.wait()
        try:
            with self._lock:
                rows = self._execute(sessionId, stmt)
        except Refusal as refusal:
            return ExecutionResponse(error_code=refusal.args[0], latency_in_us=0, error_msg=refusal.args[1].encode())
        data = None if rows is None else DataSet(column_names=[], rows=[Row([*map(value_of, row)]) for row in rows])
        return ExecutionResponse(error_code=ErrorCode.SUCCEEDED, latency_in_us=0, data=data)

    def _execute(self, session, statement):
        if session not in self.sessions:
            raise Refusal(ErrorCode.E_SESSION_INVALID, f"SessionId[{session}] does not exist")
        self.statements.append(text := statement.decode())
        for rule, form in FORMS.items():
            if len(statement) <= MAX_QUERY_BYTES and (found := re.fullmatch(form, text)):
                if rule in ("create_space_sentence", "use_sentence"):
                    return getattr(self, rule)(session, *found.groups())
                if (space := self.spaces.get(self.sessions[session])) is None:
                    raise Refusal(ErrorCode.E_SEMANTIC_ERROR, "SemanticError: Space was not chosen.")
                return getattr(self, rule)(space, *found.groups())
        raise Refusal(ErrorCode.E_SYNTAX_ERROR, f"SyntaxError: syntax error near `{text[:40]}'")

    def create_space_sentence(self, session, name, replicas, vid_bytes):
        if int(replicas) > self.storage_hosts:
            raise Refusal(ErrorCode.E_EXECUTION_ERROR, "Host not enough!")
        self.spaces.setdefault(name[1:-1], Space(name[1:-1], int(vid_bytes)))

    def use_sentence(self, session, name):
        if name[1:-1] not in self.spaces or self._is_news("graph", name):
            raise Refusal(ErrorCode.E_EXECUTION_ERROR, f"SpaceNotFound: SpaceName {name}")
        self.sessions[session] = name[1:-1]

    def create_tag_or_edge_sentence(self, space, kind, name, columns):
        space.schemas.setdefault(name[1:-1], (kind, names(columns)))

    def insert_vertex_sentence(self, space, tag, columns, rows):
        for vid, values in self._rows(space, "TAG", tag, columns, VID, rows):
            space.vertices.setdefault(self._vids(space, vid)[0], {})[tag[1:-1]] = values

    def insert_edge_sentence(self, space, edge, columns, rows):
        for key, values in self._rows(space, "EDGE", edge, columns, KEY, rows):
            space.edges[self._keys(space, edge, key)[0]] = values

    def delete_vertex_sentence(self, space, vids):
        for vid in self._vids(space, vids):
            space.vertices.pop(vid, None)

    def delete_edge_sentence(self, space, edge, keys):
        for key in self._keys(space, edge, keys):
            space.edges.pop(key, None)

    def fetch_vertices_sentence(self, space, tags, vids, columns):
        known = {tag: self._schema(space, "TAG", tag) for tag in names(tags)}
        wanted = list(zip(names(columns)[::2], names(columns)[1::2], strict=True))
        if not all(column in known.get(tag, ()) for tag, column in wanted):
            raise Refusal(ErrorCode.E_SEMANTIC_ERROR, "SemanticError: no such property")
        found = ((vid, space.vertices.get(vid, {})) for vid in self._vids(space, vids))
        return [
            [vid, *(own.get(tag, {}).get(name) for tag, name in wanted)] for vid, own in found if own.keys() & known
        ]

    def fetch_edges_sentence(self, space, edge, keys):
        return [key[1:] for key in self._keys(space, edge, keys) if key in space.edges]

    def go_sentence(self, space, vids, edges, reversely, limit):
        over, starts = [name for name in names(edges) if self._schema(space, "EDGE", name)], self._vids(space, vids)
        return [key[1:] for key in space.edges if key[0] in over and key[2 if reversely else 1] in starts][: int(limit)]

    def _is_news(self, *what):
        self._asked[what] += 1
        return self._asked[what] <= self.late

    def _schema(self, space, kind, name):
        if space.schemas.get(name, [None])[0] != kind or self._is_news("graph", space.name, name):
            raise Refusal(ErrorCode.E_SEMANTIC_ERROR, f"SemanticError: No schema found for `{name}'")
        return space.schemas[name][1]

    def _rows(self, space, kind, name, columns, key, text):
        rows = [(found, strings(values)) for found, values in re.findall(rf"({key})({VALUES})", text)]
        columns = names(columns)
        if columns != self._schema(space, kind, name[1:-1]) or any(len(values) != len(columns) for _, values in rows):
            raise Refusal(ErrorCode.E_SEMANTIC_ERROR, "SemanticError: Column count doesn't match value count.")
        if self._is_news("storage", space.name, name):
            raise Refusal(ErrorCode.E_EXECUTION_ERROR, "Storage Error: Tag not found")
        return [(found, dict(zip(columns, values, strict=True))) for found, values in rows]

    def _vids(self, space, text):
        if any(len(vid.encode()) > space.vid_bytes for vid in strings(text)):
            raise Refusal(ErrorCode.E_EXECUTION_ERROR, "Storage Error: The VID must fit the space's length limit.")
        return strings(text)

    def _keys(self, space, edge, text):
        self._schema(space, "EDGE", edge[1:-1])
        return [(edge[1:-1], *self._vids(space, key), int(key.rpartition("@")[2])) for key in re.findall(KEY, text)]


def value_of(plain):
    if plain is None:
        return Value()
    return Value(iVal=plain) if isinstance(plain, int) else Value(sVal=plain.encode())


class Listener(socketserver.ThreadingTCPServer):
    """Serves a `Service` on loopback. Several may share one, as the graph services of a cluster do."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, service, port=0, tls=None):
        super().__init__(("127.0.0.1", port), None)
        self.service, self.port, self._tls = service, self.server_address[1], tls
        self.address = f"127.0.0.1:{self.port}"
        self._connections = set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, request, client_address):
        with suppress(TTransportException, OSError, EOFError):
            transport = TSocket()
            transport.setHandle(self._tls.wrap_socket(request, server_side=True) if self._tls else request)
            self._connections.add(transport.handle)
            protocol = THeaderProtocol(THeaderTransport(TBufferedTransport(transport)))
            processor = GraphService.Processor(self.service)
            with transport.handle:
                while True:
                    processor.process(protocol, protocol)

    def drop_connections(self):
        while self._connections:
            with suppress(OSError):
                self._connections.pop().shutdown(socket.SHUT_RDWR)

    def __exit__(self, *error):
        self.service.answering.set()
        self.shutdown()
        self.server_close()
        self.drop_connections()


if __name__ == "__main__":
    with Listener(Service(), int(sys.argv[1])):
        threading.Event().wait()
