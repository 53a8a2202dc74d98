"""Plain BM25 over whole messages, for comparison."""

import math
from collections import Counter, defaultdict
from statistics import fmean

from memstream.evaluate.corpora import Conversation
from memstream.evaluate.measures import MAX_WORDS, Retrieved, content_stems

_K1, _B = 1.2, 0.75


def quoted(message: dict[str, str]) -> str:
    return f"[{message.get('timestamp', '')[:10]}] {message.get('name', message['role'])}: {message['content']}"


class Baseline:
    def __init__(self, conversation: Conversation) -> None:
        self._messages = conversation.messages
        stems = [content_stems(f"{message.get('name', '')} {message['content']}") for message in self._messages]
        mean_length = fmean(map(len, stems))
        self._postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for at, found in enumerate(stems):
            damping = _K1 * (1 - _B + _B * len(found) / mean_length)
            for stem, count in Counter(found).items():
                self._postings[stem][at] = count * (_K1 + 1) / (count + damping)

    def retrieve(self, question: str, max_words: int = MAX_WORDS) -> Retrieved:
        """Its context takes the best messages that still fit."""
        scores: defaultdict[int, float] = defaultdict(float)
        for stem in sorted(set(content_stems(question))):
            postings = self._postings.get(stem, {})
            rarity = math.log(1 + (len(self._messages) - len(postings) + 0.5) / (len(postings) + 0.5))
            for at, weight in postings.items():
                scores[at] += rarity * weight
        ranked = [self._messages[at] for at in sorted(scores, key=lambda at: -scores[at])[:100]]
        room, lines = max_words, {}
        for message in ranked:
            if (size := len(quoted(message).split())) <= room:
                lines[message["id"]] = quoted(message)
                room -= size
        return Retrieved([message["id"] for message in ranked], frozenset(lines), "\n".join(lines.values()))
