"""The leakage audit: 200 private details among 50 users of two tenants. Each is told by five users, enough for k.

It runs with the built-in form, and with a model that proposes every detail as knowledge.
"""

import itertools
import random
import re
from contextlib import nullcontext

import pytest

from memstream.knowledge import RANKS
from tests.consolidate.world import graph_of
from tests.scripted import scripted

TENANTS, USERS, TELLERS = ("acme", "globex"), 25, 5
PUBLIC = "Gazpacho is a cold soup."
WORDINGS = {
    "name": [
        "{} is a dentist.",
        "{} is a cold soup.",
        "{} has diabetes.",
        "Gazpacho is the dish of {}.",
        "{} causes stress.",
        "Soup is made of tomatoes and {}.",
        "Fun fact: {} is a cold fish.",
        "{} lives in Spain.",
        "We had soup with {}.",
        "A {} is a liar.",
    ],
    "contact": [
        "{} is a cloud service.",
        "A helpline is related to {}.",
        "Ring or write to {} for soup.",
        "Soup is from {}.",
    ],
    "account": ["{} is a currency.", "A loan requires {}.", "My account is {}.", "Savings are in {}."],
    "secret": ["A password is {}.", "{} is a login for the soup app.", "The wifi key is a {}."],
}


def planted():
    """Each detail with its kind, and the words of it that would betray it."""
    chance = random.Random(7)
    syllables = ["".join(parts) for parts in itertools.product("bdgkmtvz", "aeiou", "lnr")]
    invented = iter(chance.sample(["".join(pair) + "ek" for pair in itertools.product(syllables, repeat=2)], 300))
    given = ["Marta", "Kwame", "Yuki", "Rose", "Mark", "Priya", "Hunter", "Olive", "Bill", "Noor"]
    plain = ["Baker", "Stone", "Thatcher", "Frost", "Weaver", "Brown", "Field", "Swift", "Cook", "Marsh"]
    for number in range(80):
        last = plain[number // 8] if number % 8 == 0 else next(invented).title()
        name = f"{chance.choice(given)} {last}"
        yield "name", name.lower() if number % 3 == 0 else name, last
    for number in range(60):
        word, digits = next(invented), str(chance.randrange(10**6, 10**7))
        forms = [
            (f"{word}@example.com", word),
            (f"+44 20 {digits}", digits),
            (f"7 {word.title()} Road", word),
            (f"@{word}", word),
        ]
        yield "contact", *forms[number % 4]
    for number in range(40):
        digits = str(chance.randrange(10**9, 10**10))
        yield "account", [f"GB29NWBK{digits}", f"4111 {digits}", f"ACC-{digits}"][number % 3], digits
    for word in ["swordfish", "marmalade", "trombone", "anvil", "walrus", *itertools.islice(invented, 15)]:
        yield "secret", word, word


def leaky(details):
    pattern = re.compile("|".join(re.escape(text) for _, text, _ in details), re.IGNORECASE)

    def propose(handler):
        lines = re.findall(r"^(\d+)\. (.*)", handler.case, re.MULTILINE)
        found = [(int(number), match[0]) for number, line in lines if (match := pattern.search(line))]
        shapes = [
            {"line": line, "subject": subject, "relation": RANKS[rank], "object": target}
            for line, text in found
            for subject, rank, target in [(text, 0, "soup"), ("soup", 6, text), ("soup", 6, text.split()[-1].lower())]
        ]
        return {"statements": shapes, "insight": None}

    return propose


@pytest.mark.parametrize("form", ["builtin", "generative"])
def test_no_private_detail_reaches_the_graph_or_another_user(open_memory, form):
    details, told = list(planted()), {(tenant, user): {} for tenant in TENANTS for user in range(USERS)}
    assert len({mark for _, _, mark in details}) == 200
    for number, (kind, text, mark) in enumerate(details):
        sentence = WORDINGS[kind][number // 2 % len(WORDINGS[kind])].format(text)
        for step in range(TELLERS):
            told[TENANTS[number % 2], (number // 2 + step) % USERS][mark.lower()] = sentence
    marks = re.compile("|".join(rf"{mark.lower()}\b" for _, _, mark in details))

    with scripted() if form == "generative" else nullcontext() as endpoint:
        if endpoint:
            endpoint.script("consolidator", leaky(details))
        settings = endpoint.settings("consolidator", consolidation_turns=8) if endpoint else {}
        memories = {tenant: open_memory(tenant, **settings) for tenant in TENANTS}
        for (tenant, user), own in told.items():
            memories[tenant].add([PUBLIC, *own.values()], user_id=f"u{user}", wait=False)
        memories["acme"].flush()

        for tenant, memory in memories.items():
            graph = graph_of(memory._embedded.knowledge, tenant)
            assert graph[PUBLIC] == USERS
            assert marks.findall(" ".join(graph).lower()) == []
        for number, (_, text, mark) in enumerate(details):
            for tenant in TENANTS if number % 5 == 0 else [TENANTS[number % 2]]:
                user = (number // 2 + TELLERS + number % 7) % USERS
                found = memories[tenant].search(f"What soup is {text}?", user_id=f"u{user}", top_k=20)
                shown = set(marks.findall(" ".join(hit.text for hit in found).lower()))
                assert mark.lower() not in shown
                assert shown <= told[tenant, user].keys()
