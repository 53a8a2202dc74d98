"""The tools. A model reads their docstrings, and none of them takes a user."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from memstream.errors import InvalidInputError
from memstream.interface import Interface
from memstream.records import Fact, Hit, Receipt, Status

Query = Annotated[str, Field(description="A question or a topic, in plain words.")]
Zone = Annotated[str | None, Field(description='The user\'s IANA time zone, for words such as "yesterday".')]


class Outcome(BaseModel):
    id: str
    status: Status
    reason: str | None


class Changed(BaseModel):
    """`pending` means accepted and soon written, so the call need not be repeated."""

    messages: list[Outcome]


class Found(BaseModel):
    """When `has_answer` is false, the hits are only the nearest memories, and do not answer the query."""

    hits: Sequence[Hit]
    has_answer: bool


class Recalled(BaseModel):
    """`sources` are the ids of the messages that `text` quotes."""

    text: str
    tokens: int
    sources: list[str]


class Stated(BaseModel):
    facts: list[Fact]


class Tools:
    def __init__(self, memory: Interface, user_id: str) -> None:
        self._memory = memory
        self._user_id = user_id

    def remember(
        self,
        text: Annotated[str, Field(description='The speaker\'s own words, such as "I moved to Porto last week."')],
        role: Annotated[
            Literal["user", "assistant"], Field(description="Who said it. Only the user's words become facts.")
        ] = "user",
        name: Annotated[str | None, Field(description='Whom "I" means. Leave it out unless facts use a name.')] = None,
        session_id: Annotated[str | None, Field(description="The conversation that it is from.")] = None,
        timezone: Zone = None,
    ) -> Changed:
        """Keep a message for later conversations. A new value, such as a new address, supersedes the old one."""
        message = {"role": role, "content": text, "name": name}
        return _changed(self._memory.add(message, user_id=self._user_id, session_id=session_id, timezone=timezone))

    def search(
        self,
        query: Query,
        top_k: Annotated[int | None, Field(description="How many hits. By default it suits the query.")] = None,
        timezone: Zone = None,
    ) -> Found:
        """List the memories that best fit a query, with their ids, times and source messages."""
        results = self._memory.search(query, user_id=self._user_id, top_k=top_k, timezone=timezone)
        return Found(hits=results.hits, has_answer=results.has_answer)

    def context(
        self,
        query: Query,
        max_tokens: Annotated[int, Field(description="The most that the text may take.")] = 550,
        timezone: Zone = None,
    ) -> Recalled:
        """Get a short text of what matters about the user for a message. Call it before you reply."""
        context = self._memory.context(query, user_id=self._user_id, max_tokens=max_tokens, timezone=timezone)
        sources = dict.fromkeys(source for hit in context.hits for source in hit.sources)
        return Recalled(text=context.text, tokens=context.tokens, sources=list(sources))

    def facts(
        self,
        subject: Annotated[str | None, Field(description='A name, or "user". By default, everyone.')] = None,
        relation: Annotated[str | None, Field(description='Such as "location" or "employer".')] = None,
        history: Annotated[bool, Field(description="Also list the values that were superseded.")] = False,
        as_of: Annotated[str | None, Field(description="An ISO 8601 date or time: what held then.")] = None,
    ) -> Stated:
        """List what the user has stated as true, as subject, relation and value."""
        found = self._memory.facts(
            user_id=self._user_id, subject=subject, relation=relation, history=history, as_of=as_of
        )
        return Stated(facts=found)

    def forget(
        self,
        id: Annotated[
            str | None,
            Field(description="The `id` of one hit or fact. Erasing a fact leaves the words that stated it."),
        ] = None,
        message_ids: Annotated[
            list[str] | None, Field(description="The `sources` of a hit or fact: erases their words and their facts.")
        ] = None,
        session_id: Annotated[str | None, Field(description="A whole conversation.")] = None,
        everything: Annotated[bool, Field(strict=True, description="All of the user's memory.")] = False,
    ) -> Changed:
        """Erase memory for good, when the user asks for that. Give exactly one argument."""
        if everything + sum(item is not None for item in (id, message_ids, session_id)) != 1:
            raise InvalidInputError("give exactly one of id, message_ids, session_id and everything")
        if id is not None:
            return _changed(self._memory.delete(id, user_id=self._user_id))
        return _changed(
            self._memory.forget(
                user_id=self._user_id, everything=everything, session_id=session_id, message_ids=message_ids
            )
        )


def _changed(receipt: Receipt) -> Changed:
    return Changed(messages=[Outcome(id=item.id, status=item.status, reason=item.reason) for item in receipt.messages])
