"""The calls of the public interface, as data: one name, route, request and result for every way in."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel

from memstream import requests
from memstream.portable import ExportRecord
from memstream.records import Answer, Context, Fact, Hit, Page, Receipt, Results
from memstream.wire import Flushed

Request = TypeVar("Request", bound=BaseModel)
Result = TypeVar("Result")

Permission = Literal["read", "write", "erase"]


@dataclass(frozen=True, eq=False)
class Call(Generic[Request, Result]):
    """`name` is its method. A key needs the scope `needs`; any key will do if that is None."""

    name: str
    request: type[Request]
    result: type[Result]
    needs: Permission | None

    @property
    def path(self) -> str:
        return "/v1/messages" if self is ADD else f"/v1/{self.name}"


ADD = Call("add", requests.AddRequest, Receipt, "write")
STATUS = Call("status", requests.StatusRequest, Receipt, None)
SEARCH = Call("search", requests.SearchRequest, Results, "read")
CONTEXT = Call("context", requests.ContextRequest, Context, "read")
ASK = Call("ask", requests.AskRequest, Answer, "read")
FACTS = Call("facts", requests.FactsRequest, list[Fact], "read")
MEMORIES = Call("memories", requests.MemoriesRequest, Page, "read")
GET = Call("get", requests.GetRequest, Hit, "read")
UPDATE = Call("update", requests.UpdateRequest, Receipt, "write")
DELETE = Call("delete", requests.DeleteRequest, Receipt, "erase")
FORGET = Call("forget", requests.ForgetRequest, Receipt, "erase")
EXPORT = Call("export", requests.UserRequest, list[ExportRecord], "read")
RESTORE = Call("restore", requests.RestoreRequest, Receipt, "write")
FLUSH = Call("flush", requests.FlushRequest, Flushed, None)

CALLS: tuple[Call[Any, Any], ...] = (
    ADD, STATUS, SEARCH, CONTEXT, ASK, FACTS, MEMORIES, GET, UPDATE, DELETE, FORGET, EXPORT, RESTORE, FLUSH
)  # fmt: skip
