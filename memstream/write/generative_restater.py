"""The generative writer: a model reads each passage with the turns before it, and code keeps what they support."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from memstream import metrics
from memstream.language.tokens import count_tokens
from memstream.models.chat import Chat, ModelError
from memstream.models.prompts import writer
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations
from memstream.write.generative_claims import supported_claim
from memstream.write.generative_wording import supported_wording
from memstream.write.refine import Passage, Restatement

_log = logging.getLogger(__name__)


class GenerativeRestater:
    def __init__(self, chat: Chat, relations: Relations) -> None:
        self._chat = chat
        self._relations = relations
        # One pool for all batches, so that no call's deadline runs while it waits its turn.
        self._threads = ThreadPoolExecutor(chat.endpoint.concurrency, "memstream-restater")

    def restate(self, passages: Sequence[Passage]) -> list[Restatement]:
        try:
            return list(self._threads.map(self._restate, passages))
        except RuntimeError:  # The interpreter is shutting down, and takes no more work for threads.
            metrics.FALLBACKS.labels("writer").inc(len(passages))
            return [Restatement() for _ in passages]

    def _restate(self, passage: Passage) -> Restatement:
        episode = passage.episode
        speaker, window = episode.origin.speaker, [(turn.speaker, "".join(turn.sentences)) for turn in passage.window]
        stated = [at for at, sentence in enumerate(episode.sentences) if sentence.tone == "statement"]
        room = writer.PROMPT.room - count_tokens(writer.case(speaker, [], window))
        places = [stated[at] for at in writer.fitting([episode.sentences[at].said for at in stated], room)]
        if not places:
            return Restatement()
        case = writer.case(speaker, [episode.sentences[at].said for at in places], window)
        try:
            reply = self._chat.complete(writer.PROMPT.messages(case), writer.Reply, writer.REPLY_TOKENS)
            return self._supported(reply, passage, dict(enumerate(places, 1)))
        except ModelError:
            pass
        except Exception as error:  # noqa: BLE001 - a reply that raised at every try would block its user's turns.
            _log.error("dropped a model's reply, since checking it raised %s", type(error).__name__)
        metrics.FALLBACKS.labels("writer").inc()
        return Restatement()

    def _supported(self, reply: writer.Reply, passage: Passage, places: dict[int, int]) -> Restatement:
        wordings: list[str | None] = [None] * len(passage.episode.sentences)
        dropped = len(reply.statements)
        for line, at in places.items():
            statements = list(dict.fromkeys(item.text for item in reply.statements if item.line == line))
            if statements and (wording := supported_wording(statements, passage, at)) is not None:
                wordings[at] = wording or None
                dropped -= len(statements)

        claims: list[tuple[Claim, tuple[str, ...]]] = []
        for fact in reply.facts:
            found = supported_claim(fact, passage, places[fact.line], self._relations) if fact.line in places else None
            if found is None:
                dropped += 1
            elif not any(self._clash(found[0], other) for other in (*passage.claims, *(claim for claim, _ in claims))):
                claims.append(found)
        metrics.MODEL_DROPPED.labels("writer").inc(dropped)
        return Restatement(wordings, claims)

    def _clash(self, new: Claim, old: Claim) -> bool:
        """What the grammar has read of a value or a slot stands."""
        one, other = new.value.casefold(), old.value.casefold()
        same_slot = (new.subject, new.relation) == (old.subject, old.relation)
        is_replaced = same_slot and new.affirmed and old.affirmed and old.tense == "present"
        return bool(other and (one in other or other in one)) or (
            is_replaced and not self._relations.get(new.relation).many
        )
