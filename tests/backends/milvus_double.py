"""Stands in for `backends.milvus.server.Server`, so that the adapters' logic runs without Milvus. It is not Milvus.

The filters that the adapters write happen to be Python expressions too.
"""

import numpy as np

from memstream.backends.milvus import layout
from tests.doubles import DIMENSION

_FUNCTIONS = {"array_contains_any": lambda held, wanted: not set(held).isdisjoint(wanted)}


class MilvusDouble:
    """`before_call` is told of each call that reaches the server, and may raise or do something else first."""

    def __init__(self):
        self.collections = {}
        self.before_call = lambda: None

    def together(self, *calls):
        return [call() for call in calls]

    def has(self, collection):
        return collection in self.collections

    def query(self, collection, where, fields, consistency="Strong"):
        return [{name: row[name] for name in fields} for row in self._matching(collection, where)]

    def first(self, collection, where, fields, limit):
        return self.query(collection, where, fields)[:limit]

    def search(self, collection, field, data, where, limit, fields, consistency):
        def score(row, item):
            return np.dot(row[field], item) if field == "dense" else len({*row["terms"].split()} & {*item.split()})

        rows = self._matching(collection, where)
        best = [row for item in data for row in sorted(rows, key=lambda row, item=item: -score(row, item))[:limit]]
        return [{name: row[name] for name in fields} for row in best]

    def upsert(self, collection, entities):
        described = next(item for name, item in layout.describe(DIMENSION).items() if f"_{name}" in collection)
        if entities:
            self.before_call()
        for entity in entities:
            assert entity.keys() == described["fields"].keys() - {"sparse"}
            for name, value in entity.items():
                texts = value if isinstance(value, list) else [value]
                if "max_length" in (field := described["fields"][name]):
                    assert len(texts) <= field.get("max_capacity", 1)
                    assert all(len(text.encode()) <= field["max_length"] for text in texts)
            self.collections.setdefault(collection, {})[entity["pk"]] = entity

    def delete(self, collection, clauses):
        for row in self._matching(collection, " or ".join(f"({item})" for item in clauses)) if clauses else ():
            del self.collections[collection][row["pk"]]

    def _matching(self, collection, where):
        self.before_call()
        code = compile(where, "filter", "eval")
        return [row for row in self.collections.get(collection, {}).values() if eval(code, _FUNCTIONS, row)]
