"""What the server gives the inspector. `tests/browser` has the page itself."""

import re
from urllib.parse import urljoin

from tests.doubles import said

STATEMENT = "Gazpacho is a soup."


def test_the_page_and_all_that_it_names_are_served_here_without_a_key(server):
    server.key()
    links = re.compile(r'(?:src=|href=|from )"([^"]+)"')
    paths = ["/ui"]
    for path in paths:
        reply = server.http.get(path)
        assert reply.status_code == 200, path
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        paths += {urljoin(path, link) for link in links.findall(reply.text)} - set(paths)
    assert {"/ui/main.js", "/ui/layout.js", "/ui/base.css"} < set(paths)
    assert all(path.startswith("/ui") for path in paths)


def test_a_query_reports_its_own_stages(server):
    server.post("messages", messages=[said("m1", "I live in Porto.")])
    for route, packs in (("context", True), ("search", False)):
        header = server.post(route, query="Where do I live?").headers["server-timing"]
        stages = {name: float(ms) for name, ms in re.findall(r"(\w+);dur=([\d.]+)", header)}
        assert {"plan", "embed", "search", "select", "total"} <= stages.keys()
        assert ("pack" in stages) == packs


def test_the_graph_needs_the_scope_read_and_is_the_tenants_own(start):
    server = start(knowledge_min_users=2)
    acme = server.key("acme")

    def graph(key):
        return server.http.get("/ui/graph", headers={"Authorization": f"Bearer {key}"})

    def learned_from(user):
        server.post("messages", acme, user_id=user, messages=STATEMENT)
        server.post("flush", acme, user_id=user)
        return [edge["text"] for edge in graph(acme).json()["edges"]]

    assert (learned_from("ada"), learned_from("bob")) == ([], [STATEMENT])
    assert graph(server.key("globex")).json() == {"nodes": [], "edges": [], "truncated": False}
    assert (server.http.get("/ui/graph").status_code, graph(server.key(scopes=["write"])).status_code) == (401, 403)
