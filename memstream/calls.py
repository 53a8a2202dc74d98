"""The calls of the public interface, as data: one name, request and result for every way in."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from memstream import requests
from memstream.records import Answer, Context, Fact, Hit, Page, Receipt, Results

Request = TypeVar("Request", bound=BaseModel)
Result = TypeVar("Result")


@dataclass(frozen=True)
class Call(Generic[Request, Result]):
    """`name` is the method of `Engine` that serves it."""

    name: str
    request: type[Request]
    result: type[Result]


ADD = Call("add", requests.AddRequest, Receipt)
STATUS = Call("status", requests.StatusRequest, Receipt)
SEARCH = Call("search", requests.SearchRequest, Results)
CONTEXT = Call("context", requests.ContextRequest, Context)
MEMORIES = Call("memories", requests.MemoriesRequest, Page)
GET = Call("get", requests.GetRequest, Hit)
ASK = Call("ask", requests.AskRequest, Answer)
FACTS = Call("facts", requests.FactsRequest, list[Fact])
UPDATE = Call("update", requests.UpdateRequest, Receipt)
DELETE = Call("delete", requests.DeleteRequest, Receipt)
FORGET = Call("forget", requests.ForgetRequest, Receipt)
RESTORE = Call("restore", requests.RestoreRequest, Receipt)
