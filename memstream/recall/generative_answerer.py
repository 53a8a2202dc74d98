"""The generative reader: a model answers from the packed context."""

from datetime import datetime

from memstream import metrics
from memstream.language.lexicon import table
from memstream.language.names import find_names
from memstream.language.tokens import terms, words
from memstream.models.chat import Chat, ModelError
from memstream.models.grounding import invents
from memstream.models.prompts import reader
from memstream.models.prompts.prompt import quoted
from memstream.recall.roles import Reading

_ABSTENTIONS = ("null", "none", "unknown", "not mentioned", "i don't know", "i do not know")
_COUNTS_UP_TO = 120  # A count, an age or a duration.
_WORKED_OUT = frozenset((*table("grammar")["open"]["number"].split(), "yes", "likely", "probably", "once", "twice"))
_EXAMPLES = frozenset(terms(" ".join(message["content"] for message in reader.PROMPT.prefix[1:])))


class GenerativeAnswerer:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def answer(self, question: str, context: str, now: datetime) -> Reading | None:
        case = reader.case(question, context, now)
        try:
            text = self._chat.complete(reader.PROMPT.messages(case), reader.Reply, reader.REPLY_TOKENS).answer
        except ModelError:
            metrics.FALLBACKS.labels("reader").inc()
            return None
        if text is None or " ".join(words(text)) in _ABSTENTIONS:
            return Reading("", abstained=True)
        text = quoted(text, reader.REPLY_TOKENS)
        if not _is_supported(text, case):
            metrics.MODEL_DROPPED.labels("reader").inc()
            metrics.FALLBACKS.labels("reader").inc()
            return None
        return Reading(text, abstained=False)


def _is_supported(text: str, case: str) -> bool:
    """An answer is often a bare name, so a capital at its start counts too, unless a sentence follows."""
    unknown = set(terms(text)) - set(terms(case))
    leading = [term for name in find_names(text)[:1] if len(words(text)) <= 4 for term in terms(name.text)]
    is_copied = len(unknown & _EXAMPLES) > 1
    is_worked_out = set(words(text)[:1]) <= _WORKED_OUT
    return bool(words(text)) and not (
        is_copied
        or (unknown.intersection(leading) and not is_worked_out)
        or invents(text, case, counts_up_to=_COUNTS_UP_TO)
    )
