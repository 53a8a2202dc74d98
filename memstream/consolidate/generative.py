"""The offline model's generative form. What it returns is only proposed: `privacy` judges each statement."""

from collections.abc import Callable, Iterator, Sequence

from memstream import metrics
from memstream.consolidate.groups import denies
from memstream.consolidate.roles import Abstractor
from memstream.consolidate.statements import Proposal
from memstream.consolidate.vocabulary import tokens_of
from memstream.language.tokens import count_tokens, term_set, terms
from memstream.models.chat import Chat, ModelError
from memstream.models.prompts import consolidator as prompts
from memstream.rows import Episode

_NUMBER_TOKENS = 4
_MAX_INSIGHT_CHARS = 400
_MAX_STATEMENTS = 32


class GenerativeAbstractor:
    def __init__(self, chat: Chat, base: Abstractor) -> None:
        self._chat = chat
        self._base = base

    def statements(self, episodes: Sequence[Episode], known: Callable[[], Sequence[str]]) -> list[list[Proposal]]:
        """Adds to the built-in form's, so that a failure loses nothing which that finds."""
        found = self._base.statements(episodes, known)
        for run in _runs(episodes):
            case = prompts.statements_case([episodes[at].said for at in run], known())
            try:
                reply = self._chat.complete(
                    prompts.STATEMENTS.messages(case), prompts.Statements, prompts.STATEMENT_TOKENS
                )
            except ModelError:
                metrics.FALLBACKS.labels("consolidator").inc()
                continue
            for item in reply.statements[:_MAX_STATEMENTS]:
                if 1 <= item.line <= len(run):
                    found[run[item.line - 1]].append(Proposal(item.subject, item.relation, item.object))
                else:
                    metrics.MODEL_DROPPED.labels("consolidator").inc()
        return found

    def insight(self, members: Sequence[Episode]) -> str | None:
        lines = ["".join(sentence.shown for sentence in row.sentences) for row in members]
        each = min(prompts.LINE_TOKENS, prompts.INSIGHT.room // len(lines) - _NUMBER_TOKENS)
        try:
            reply = self._chat.complete(
                prompts.INSIGHT.messages(prompts.numbered(lines, each)), prompts.Summary, prompts.INSIGHT_TOKENS
            )
        except ModelError:
            metrics.FALLBACKS.labels("consolidator").inc()
            return self._base.insight(members)
        if reply.insight is None:
            return None
        if _is_supported(text := " ".join(reply.insight.split()), " ".join(lines)):
            return text
        metrics.MODEL_DROPPED.labels("consolidator").inc()
        return self._base.insight(members)


def _runs(episodes: Sequence[Episode]) -> Iterator[list[int]]:
    """The positions of the episodes that state something, in runs that fit one prompt."""
    run: list[int] = []
    room = prompts.STATEMENTS.room - prompts.KNOWN_TOKENS - _NUMBER_TOKENS
    left = room
    for at, episode in enumerate(episodes):
        if any(sentence.tone == "statement" for sentence in episode.sentences):
            size = _NUMBER_TOKENS + min(prompts.LINE_TOKENS, count_tokens(episode.said))
            if run and size > left:
                yield run
                run, left = [], room
            run.append(at)
            left -= size
    if run:
        yield run


def _is_supported(text: str, sources: str) -> bool:
    """It has no name, number or denial that its sources lack, and half of its terms are theirs."""
    theirs, own = set(terms(sources)), set(terms(text)) - term_set("pleasantries")
    marked = [
        token for at, token in enumerate(tokens_of(text)) if (at and token[0].isupper()) or any(map(str.isdigit, token))
    ]
    return (
        len(text) <= _MAX_INSIGHT_CHARS
        and text.isprintable()
        and 0 < len(own) <= 2 * len(own & theirs)
        and theirs.issuperset(terms(" ".join(marked)))
        and denies(text) <= denies(sources)
    )
