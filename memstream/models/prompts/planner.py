"""The planner says what to search for."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel

from memstream.events import RecentTurn
from memstream.models.prompts.prompt import Prompt, at_most, quoted
from memstream.records import Route

REPLY_TOKENS = 200
MAX_QUERIES = 3
DEPTHS = range(3, 21)
TURNS = 3
_TURN_TOKENS, _QUERY_TOKENS = 80, 200


class Search(BaseModel):
    route: Route
    text: Annotated[str, at_most(maxLength=80)]


class Reply(BaseModel):
    queries: Annotated[list[Search], at_most(minItems=1, maxItems=MAX_QUERIES)]
    names: Annotated[list[Annotated[str, at_most(maxLength=40)]], at_most(maxItems=3)]
    time: Annotated[str, at_most(maxLength=40)] | None
    k: Annotated[int, at_most(minimum=DEPTHS[0], maximum=DEPTHS[-1])]


def case(query: str, recent: Sequence[RecentTurn]) -> str:
    turns = [
        f"{quoted(turn.name or turn.role, 8)}: {quoted(turn.text, _TURN_TOKENS, keep_end=True)}"
        for turn in recent[-TURNS:]
    ]
    return "\n".join([*turns, f"Query: {quoted(query, _QUERY_TOKENS)}"])


EXAMPLES = [
    (
        case("Suggest a lunch place", []),
        Reply(
            queries=[
                Search(route="scene", text="diet"),
                Search(route="episodes", text="restaurants and food that I enjoyed"),
                Search(route="knowledge", text="good places for lunch"),
            ],
            names=[],
            time=None,
            k=8,
        ),
    ),
    (
        case("What did he repair last winter?", [RecentTurn(role="user", text="I ran into Oswin.")]),
        Reply(queries=[Search(route="episodes", text="Oswin repaired")], names=["Oswin"], time="last winter", k=4),
    ),
]

PROMPT = Prompt(
    """Plan a search of a user's memory. Never answer the query. Give up to three short queries, in its language, with
    names for pronouns. Route "episodes" holds what was said, "scene" one property of the user, and "knowledge"
    general facts, needed only for advice. Copy the names and the time that the query is about. k is how many
    memories it needs, from 3 for one fact to 20 for a long list. Reply in JSON.""",
    EXAMPLES,
)
