"""Seeded users whose circumstances change, since the benchmarks seldom ask for a value that was replaced."""

import random

from memstream.bench import chat
from memstream.evaluate.corpora import Conversation, Question

_USERS = 10
_TURNS_BETWEEN = 5
_SLOTS = {
    "Where do I live?": (("I live in {}.", "I moved to {}.", "We relocated to {}."), "Graz Cork Malmo Ghent Split"),
    "Where do I work?": (("I work at {}.", "I joined {}.", "I got a job at {}."), "Norvik Altana Kestrel Oriel Brio"),
    "What do I drive?": (("I drive a {}.", "Now I drive a {}.", "My car is a {} now."), "Kia Ford Skoda Volvo Fiat"),
    "Who is my dentist?": (
        ("My dentist is {}.", "My new dentist is {}.", "My dentist is now {}."),
        "Okafor Lindqvist Moreau Tanaka Varga",
    ),
}


def changing_users() -> list[Conversation]:
    """Each states three values of four relations amid other talk. The evidence is the last statement of each."""
    return [_user(seed) for seed in range(_USERS)]


def _user(seed: int) -> Conversation:
    chance = random.Random(seed)
    values = {question: chance.sample(listed.split(), 3) for question, (_, listed) in _SLOTS.items()}
    steps = [(question, step) for step in range(3) for question in chance.sample(list(_SLOTS), len(_SLOTS))]
    messages = chat.turns(2 * _TURNS_BETWEEN * len(steps), seed)
    questions = {}
    for message, (question, step) in zip(messages[:: 2 * _TURNS_BETWEEN], steps, strict=True):
        value = values[question][step]
        message["content"] = _SLOTS[question][0][step].format(value)
        questions[question] = Question(question, "changed value", value, frozenset({message["id"]}))
    return Conversation(f"changes-{seed}", {"all": messages}, list(questions.values()), [])
