"""Reads the public benchmarks, from a path that the caller gives."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from memstream.errors import InvalidInputError

Split = Literal["tune", "test", "all"]

_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_BEAM_CATEGORIES = (
    "information_extraction",
    "knowledge_update",
    "multi_session_reasoning",
    "temporal_reasoning",
    "contradiction_resolution",
)
_BEAM_SUFFIX = re.compile(r"\s*->->\s*\S+\s*$")


@dataclass(frozen=True)
class Question:
    """`newest` is the part of the evidence that updates an earlier value."""

    text: str
    category: str
    answer: str
    evidence: frozenset[str]
    newest: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Conversation:
    """One user. `questions` have evidence among the messages, and `unanswerable` ones have no answer there."""

    id: str
    sessions: dict[str, list[dict[str, str]]]
    questions: list[Question]
    unanswerable: list[str]

    @property
    def messages(self) -> list[dict[str, str]]:
        return [message for session in self.sessions.values() for message in session]


def read_corpus(name: str, path: Path, split: Split) -> list[Conversation]:
    try:
        conversations = READERS[name](path, split)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InvalidInputError(f"cannot read {path} as {name}: {type(error).__name__}: {error}") from error
    if not conversations:
        raise InvalidInputError(f"{path} has no {name} conversation in the split {split!r}")
    return conversations


def _read_locomo(path: Path, split: Split) -> list[Conversation]:
    """The first half of the conversations is for tuning."""
    samples = json.loads((path / "locomo10.json" if path.is_dir() else path).read_bytes())
    half = len(samples) // 2
    return [_locomo(sample) for sample in {"tune": samples[:half], "test": samples[half:], "all": samples}[split]]


def _locomo(sample: dict[str, Any]) -> Conversation:
    chat, sessions = sample["conversation"], {}
    for key in sorted((key for key in chat if re.fullmatch(r"session_\d+", key)), key=lambda key: int(key[8:])):
        said_at = datetime.strptime(chat[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        sessions[key] = [
            {
                "id": turn["dia_id"],
                "role": "user",
                "name": turn["speaker"],
                "timestamp": said_at.isoformat(),
                "content": turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
            }
            for turn in chat[key]
        ]
    ids = {message["id"] for session in sessions.values() for message in session}
    questions = [
        Question(item["question"], _LOCOMO_CATEGORIES[item["category"]], str(item["answer"]), evidence)
        for item in sample["qa"]
        if item["category"] in _LOCOMO_CATEGORIES
        and (evidence := frozenset(re.findall(r"D\d+:\d+", " ".join(item["evidence"]))) & ids)
    ]
    unanswerable = [item["question"] for item in sample["qa"] if item["category"] not in _LOCOMO_CATEGORIES]
    return Conversation(f"locomo-{sample['sample_id']}", sessions, questions, unanswerable)


def _read_beam(path: Path, split: Split) -> list[Conversation]:
    """Every other chat, from the first, is for tuning. Neighbouring chats share a subject."""
    folders = sorted((file.parent for file in path.glob("*/chat.json")), key=lambda folder: folder.name.zfill(9))
    return [_beam(folder) for folder in {"tune": folders[::2], "test": folders[1::2], "all": folders}[split]]


def _beam(folder: Path) -> Conversation:
    sessions: dict[str, list[dict[str, str]]] = {}
    when: dict[str, str] = {}
    for batch in json.loads((folder / "chat.json").read_bytes()):
        for message in (message for turn in batch["turns"] for message in turn):
            if day := message.get("time_anchor"):
                when = {"timestamp": datetime.strptime(day, "%B-%d-%Y").replace(tzinfo=UTC).isoformat()}
            content = _BEAM_SUFFIX.sub("", message["content"])
            session = sessions.setdefault(str(batch["batch_number"]), [])
            session.append({"id": str(message["id"]), "role": message["role"], "content": content, **when})
    ids = {message["id"] for session in sessions.values() for message in session}
    probes = json.loads((folder / "probing_questions.json").read_bytes())
    questions = []
    for category in _BEAM_CATEGORIES:
        for item in probes.get(category, ()):
            cited = item.get("source_chat_ids")
            newest = frozenset(_leaves(cited.get("updated_info") if isinstance(cited, dict) else None)) & ids
            answer = str(item.get("answer") or item.get("ideal_answer") or "")
            if evidence := frozenset(_leaves(cited)) & ids:
                questions.append(Question(item["question"], category.replace("_", " "), answer, evidence, newest))
    unanswerable = [item["question"] for item in probes.get("abstention", ())]
    return Conversation(f"beam-{folder.name}", sessions, questions, unanswerable)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)


READERS: dict[str, Callable[[Path, Split], list[Conversation]]] = {"locomo": _read_locomo, "beam": _read_beam}
