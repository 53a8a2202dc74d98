"""Feeds the sample conversation to a store and asks about it."""

from dataclasses import dataclass
from importlib.resources import files

from memstream.importers.load import Summary, load, survey
from memstream.importers.messages import read_messages
from memstream.importers.reading import Defaults
from memstream.interface import Interface
from memstream.records import Answer, Context, Fact

USER_ID = "ada"
QUESTIONS = (
    "Where does Ada live now, after her move?",
    "Is Ada allergic to any food?",
    "What is Ada's new job?",
    "Where does Ada's sister live?",
    "When is the dentist appointment?",
)
DIRECT_QUESTION = "Where did Ada live before Porto?"

_NOW = "2026-03-30T09:00:00+00:00"
_MAX_TOKENS = 100


@dataclass(frozen=True, slots=True)
class Exchange:
    question: str
    context: Context
    sources: list[str]


def remember(memory: Interface) -> Summary:
    with files("memstream.demo").joinpath("conversation.jsonl").open("rb") as file:
        items = list(read_messages(file, Defaults()))
    summary = survey(items, lambda _: None)
    load(memory, items, summary, USER_ID, None, lambda _: None)
    return summary


def recall(memory: Interface, question: str) -> Exchange:
    context = memory.context(question, user_id=USER_ID, max_tokens=_MAX_TOKENS, now=_NOW)
    return Exchange(question, context, list(dict.fromkeys(source for hit in context.hits for source in hit.sources)))


def homes(memory: Interface) -> list[Fact]:
    return memory.facts(user_id=USER_ID, subject="Ada", relation="location", history=True)


def ask(memory: Interface) -> Answer:
    return memory.ask(DIRECT_QUESTION, user_id=USER_ID, now=_NOW)
