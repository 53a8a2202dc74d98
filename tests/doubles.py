"""A fast embedder, and builders of events and rows."""

import re
import zlib
from datetime import UTC, datetime, timedelta

import numpy as np

from memstream.backends.ports import Change, Delivery
from memstream.events import TurnEvent, encode
from memstream.language.tokens import count_tokens, terms
from memstream.rows import Episode, Head, Origin, Sentence, digest

DIMENSION = 384
START = datetime(2026, 3, 10, 9, tzinfo=UTC)


class HashingEmbedder:
    """Texts are as close as the words that they share."""

    identity = f"hashing/{DIMENSION}"

    def embed_passages(self, texts):
        vectors = np.zeros((len(texts), DIMENSION), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()) or [""]:
                vector[zlib.crc32(word.encode()) % DIMENSION] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    embed_queries = embed_passages


def minute(count):
    return START + timedelta(minutes=count)


def turn(scope, message_id, text, *, at=0, role="user", **fields):
    return TurnEvent(
        tenant=scope.tenant,
        user_id=scope.user_id,
        accepted_at=minute(at),
        id=message_id,
        role=role,
        text=text,
        **fields,
    )


def delivered(events, first_seq=1):
    return [Delivery(event.scope.key, seq, encode(event)) for seq, event in enumerate(events, first_seq)]


def episode(seq, text, *, names=(), periods=(), **origin):
    """Row `e<seq>`, of message `m<seq>`, said `seq` minutes after the start and alone in its thread."""
    sentence = Sentence(said=text, terms=" ".join(terms(text)), tone="statement", tokens=count_tokens(text))
    return Episode(
        id=f"e{seq}",
        seq=seq,
        memory_id=digest(text),
        origin=Origin(**{"message_id": f"m{seq}", "role": "user", "said_at": minute(seq), **origin}),
        thread=seq,
        turn=0,
        part=0,
        sentences=(sentence,),
        names=names,
        periods=periods,
    )


def change(scope, rows, *, seq=None, dropped=(), speakers=()):
    episodes = {row.id: row.said for row in rows if isinstance(row, Episode)}
    vectors = dict(zip(episodes, HashingEmbedder().embed_passages(list(episodes.values())), strict=True))
    head = Head(seq=seq or max(row.seq for row in rows), speakers=speakers)
    return Change(scope.key, head, list(rows), vectors, list(dropped))


def said(message_id, content, timestamp="2026-03-10T09:00:00+00:00", *, role="user", **fields):
    """A message for the public interface."""
    return {"id": message_id, "role": role, "content": content, "timestamp": timestamp, **fields}


def statuses(receipt):
    return [message.status for message in receipt.messages]


def episodes_of(hits):
    return [hit for hit in hits if hit.kind == "episode"]


def sources_of(hits):
    """The newest source of each episode, in the order of the hits."""
    return [hit.sources[0] for hit in episodes_of(hits)]
