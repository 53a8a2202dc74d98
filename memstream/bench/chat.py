"""Seeded chat turns that read like real ones, and queries about them."""

import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

_START = datetime(2025, 1, 6, 9, tzinfo=UTC)
_TURNS_A_DAY = 20

_WORDS = {
    "person": "Marta|Kwame|Yuki|Omar|Priya|Lars|Chloe|Diego|Noor|Tomas|Amara|Felix|Sofia|Hassan|Mei|Ivan",
    "relation": "sister|neighbour|manager|cousin|flatmate|old teacher|best friend|uncle|colleague|coach",
    "place": "Porto|Leeds|Osaka|Nairobi|Denver|Krakow|Lyon|Bergen|Austin|Seville|Hanoi|Quito|Turin|Perth",
    "when": "yesterday|last week|on Monday|two weeks ago|last month|this morning|last Friday|three days ago",
    "soon": "tomorrow|next week|next month|on Saturday|in two weeks|next Tuesday|this weekend|in June",
    "hobby": "bouldering|pottery|sea swimming|chess|salsa|birdwatching|woodwork|trail running|baking|sketching",
    "thing": "bicycle|espresso machine|laptop|tent|guitar|camera|sofa|dishwasher|telescope|sewing machine",
    "food": "ramen|lentil curry|grilled sardines|mushroom risotto|falafel|dumplings|paella|apple crumble",
    "task": "budget review|visa application|kitchen renovation|thesis chapter|product launch|tax return|job search",
    "feeling": "exhausting|a relief|harder than I expected|great fun|a bit awkward|surprisingly calm|expensive",
    "number": "|".join(map(str, range(12, 400, 7))),
}
_USER = (
    "My {relation} {person} came over from {place} {when}, and we spent the evening on the {task}.",
    "I bought a second-hand {thing} from {person} {when} for {number} euros.",
    "I tried {hobby} with {person} {when} and it was {feeling}.",
    "We are going to {place} {soon}, mostly so that {person} can try {hobby}.",
    "The {task} is due {soon} and I still have {number} things on the list.",
    "I cooked {food} for my {relation} {when}, from a recipe I found in {place}.",
    "My {thing} broke {when}, so I am borrowing one from my {relation}.",
    "{person} thinks I should give up {hobby} until the {task} is done.",
    "Do you know a good place for {food} in {place}?",
    "Honestly, sorting out the {task} with my {relation} has been {feeling}.",
)
_ASSISTANT = (
    "It may help to split the {task} into short steps and ask {person} to check the first one.",
    "A decent {thing} should last for years, so {number} euros is a reasonable price.",
    "There are several clubs for {hobby} in {place}, and most of them welcome beginners.",
    "You could make {food} ahead of time, which leaves the evening free for your {relation}.",
    "If you travel to {place} {soon}, book early and leave a day for {hobby}.",
    "How did {person} react when you brought up the {task}?",
    "Set aside {number} minutes {soon} to look over the {thing} before you decide.",
)
_QUERIES = (
    "What did I buy from {person}?",
    "When did I try {hobby} with {person}?",
    "How is the {task} going?",
    "What happened to my {thing} last month?",
    "Recommend somewhere to eat {food} in {place}",
    "What do my {relation} and {person} have in common, and when did I last see them?",
)


def turns(count: int, seed: int = 0) -> list[dict[str, str]]:
    """Messages of about 25 words, no two with the same text."""
    chance = random.Random(seed)
    messages: dict[str, dict[str, str]] = {}
    while (at := len(messages)) < count:
        patterns = chance.sample(_ASSISTANT if at % 2 else _USER, chance.choices((1, 2, 3), (4, 5, 1))[0])
        text = _fill(patterns, chance)
        day, turn = divmod(at, _TURNS_A_DAY)
        speaker = {"role": "assistant"} if at % 2 else {"role": "user", "name": "Sam"}
        said_at = _START + timedelta(days=day, minutes=turn)
        messages.setdefault(text, {"id": f"t{at}", "content": text, "timestamp": said_at.isoformat(), **speaker})
    return list(messages.values())


def queries(count: int, seed: int = 0) -> list[str]:
    chance = random.Random(seed)
    return [_fill([chance.choice(_QUERIES)], chance) for _ in range(count)]


def _fill(patterns: Sequence[str], chance: random.Random) -> str:
    return " ".join(
        pattern.format_map({slot: chance.choice(words.split("|")) for slot, words in _WORDS.items()})
        for pattern in patterns
    )
