import random
from dataclasses import replace

import pytest

from memstream.language.tokens import count_tokens
from memstream.recall.pack import as_line, pack
from memstream.recall.plan import plan_query
from memstream.recall.quoting import excerpts
from memstream.recall.select import Candidate
from memstream.scene.fold import Scene
from memstream.scene.relations import load_relations
from memstream.write.restate import restate_whole
from tests.doubles import START, episode, minute

EMPTY_SCENE = Scene([], load_relations(), "ada")
CHATTER = "It was such a fun week for all of us. We should do more of that when the weather turns."


def spoken(seq, text, **origin):
    row = episode(seq, text, **origin)
    return replace(row, sentences=restate_whole(row.origin, text).sentences)


def asking(query):
    return plan_query(query, (), (), START, None)


def opening(text, query):
    return "".join(sentence.said for sentence in excerpts(spoken(1, text), asking(query))[0].sentences).strip()


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        (f"{CHATTER} I bought a red kayak.", "What did I buy?", "I bought a red kayak."),
        ("Room 12 of Hotel Lux has a wide sea view. I lost my red passport.", "passport", "I lost my red passport."),
        ("We hiked up the steep ridge. We set off on foot yesterday.", "When?", "We set off on foot yesterday."),
        ("I sold the old kayak. Just kidding! The shed is red.", "kayak", "I sold the old kayak. Just kidding!"),
    ],
)
def test_an_episode_opens_with_the_sentence_that_matters(text, query, expected):
    assert opening(text, query) == expected


def test_the_best_episode_is_whole_and_lesser_ones_give_a_sentence():
    rows = [spoken(seq, f"{CHATTER} I bought red kayak number {seq}.") for seq in range(8)]
    candidates = [Candidate(row, -0.1 * rank) for rank, row in enumerate(rows)]
    _, hits = pack([], candidates, asking("Which kayak did I buy?"), EMPTY_SCENE, 140)
    assert hits[0].text == f"user: {rows[0].said}"
    assert [hit.text for hit in hits[1:]] == [f"user: I bought red kayak number {seq}." for seq in range(1, 8)]


def test_past_the_best_few_only_related_episodes_are_quoted():
    candidates = [Candidate(spoken(seq, f"Parcel {seq} came."), -seq, is_related=seq == 9) for seq in range(12)]
    _, hits = pack([], candidates, asking("Where is Mongolia?"), EMPTY_SCENE, 550)
    assert [hit.sources[0] for hit in hits] == ["m0", "m1", "m2", "m3", "m4", "m9"]


@pytest.mark.parametrize("seed", range(10))
def test_the_text_fits_its_budget_and_holds_exactly_its_hits(seed):
    chance = random.Random(seed)
    sentences = [*CHATTER.split(". "), "My kayak is red", "我喜欢芒果", "No, it is blue", "Call 555-0100", "Thanks"]
    names = [None, "Ada", "Maximiliana Wolkenstein-Rodenegg <|x|> " * 2]
    candidates = []
    for seq in range(30):
        text = ". ".join(chance.choices(sentences, k=chance.randint(1, 4)))
        row = spoken(seq, text, name=chance.choice(names), said_at=minute(chance.randrange(9000)))
        repeats = [spoken(100 + seq, text, said_at=minute(20_000))] * chance.randint(0, 1)
        candidates.append(Candidate(row, -seq * 0.2, repeats))
    for budget in (0, 20, 45, 80, 200, 550, 5000):
        text, hits = pack([], candidates, asking("my kayak"), EMPTY_SCENE, budget)
        assert count_tokens(text) <= budget
        quoted = [line for line in text.splitlines()[2:] if ": " in line]
        assert sorted(quoted) == sorted(as_line(hit.text) for hit in hits)
    assert len(hits) == len(candidates)
