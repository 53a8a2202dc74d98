"""Feeds the sample conversation to a store and asks about it."""

from dataclasses import dataclass
from importlib.resources import as_file, files

from memstream.importers.load import load
from memstream.importers.options import Options
from memstream.importers.summary import Summary
from memstream.importers.survey import survey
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
    sample = files("memstream.demo").joinpath("conversation.jsonl")
    with as_file(sample) as path, survey([str(path)], Options(user_id=USER_ID)) as found:
        load(memory, found)
    return found.summary


def recall(memory: Interface, question: str) -> Exchange:
    context = memory.context(question, user_id=USER_ID, max_tokens=_MAX_TOKENS, now=_NOW)
    return Exchange(question, context, list(dict.fromkeys(source for hit in context.hits for source in hit.sources)))


def homes(memory: Interface) -> list[Fact]:
    return memory.facts(user_id=USER_ID, subject="Ada", relation="location", history=True)


def ask(memory: Interface) -> Answer:
    return memory.ask(DIRECT_QUESTION, user_id=USER_ID, now=_NOW)
