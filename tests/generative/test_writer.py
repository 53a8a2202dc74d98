from datetime import UTC, datetime

import pytest

from memstream import Memory, Settings
from memstream.assembly import build_writer
from memstream.backends.sqlite.memory import SqliteMemory
from memstream.models.prompts.writer import Fact
from memstream.rows import Origin
from memstream.scene.relations import load_relations
from memstream.write.compose import episode_row, episodes_of, statement_of
from memstream.write.generative_claims import supported_claim
from memstream.write.generative_wording import supported_wording
from memstream.write.refine import Passage
from memstream.write.window import window_of
from tests.doubles import DIMENSION, START, HashingEmbedder, delivered, said, turn

EARLIER = "I had tea with Mia and Rui at the Majestic yesterday."


def passage(text, earlier=EARLIER, role="user"):
    before = Origin(message_id="m0", role=role, name="Ada" if role == "user" else None, said_at=START)
    window = window_of([episode_row("s", 0, before, 0, statement_of(before, earlier))], ())
    origin = Origin(message_id="m1", role="user", name="Ada", said_at=START)
    return Passage(episodes_of("s", 1, origin, text, window)[0], window, [])


@pytest.mark.parametrize(
    ("text", "statements", "earlier"),
    [
        ("She opened a bakery last week.", ["Mia opened a bakery last week."], EARLIER),
        ("They don't eat fish.", ["Mia and Rui do not eat fish."], EARLIER),
        ("I booked it again.", ["I booked the Majestic again."], EARLIER),
        ("She's a nurse.", ["Mia is a nurse."], EARLIER),
        ("I study law and I keep 3 goats.", ["Ada studies law.", "Ada keeps 3 goats."], EARLIER),
        ("Ella abrió una panadería.", ["Lucía abrió una panadería."], "Ayer vi a Lucía."),
        ("她开了一家面包店。", ["小红开了一家面包店。"], "我昨天见了小红。"),
    ],
)
def test_a_faithful_wording_is_kept(text, statements, earlier):
    assert supported_wording(statements, passage(text, earlier), 0) == " ".join(statements)


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("She opened a bakery.", "Oswin opened a bakery."),
        ("She opened a bakery.", "Mia opened 2 bakeries."),
        ("She opened a bakery.", "Ada opened a bakery."),
        ("She opened a bakery.", "Mia did not open a bakery."),
        ("She opened a bakery.", "Mia opened a bakery yesterday."),
        ("She opened a bakery.", "Mia opened a bakery?"),
        ("She opened a bakery in Braga.", "Mia opened a bakery."),
        ("She opened a bakery last week.", "Mia opened a bakery on 3 March 2026."),
        ("She doesn't eat fish.", "Mia does eat fish."),
        ("She might sell the car.", "Mia will sell the car."),
        ("She was a nurse.", "Mia is a nurse."),
        ("She lived in Rome.", "Mia lives in Rome."),
        ("She owes Tom money.", "Tom owes Mia money."),
        ("She paid $3.50.", "Mia paid 3-50."),
        ("I opened a bakery.", "Mia opened a bakery."),
        ("I like cake.", "I like cake and tea."),
        ("Ella abrió una panadería.", "Mia opened a bakery."),
        ("She opened a bakery.", ""),
    ],
)
def test_an_unfaithful_wording_is_dropped(text, statement):
    assert supported_wording([statement], passage(text), 0) is None


def claim(text, given, holds=True, **window):
    subject, relation, value = given.split("|")
    found = passage(text, **window)
    fact = Fact(line=1, subject=subject, relation=relation, value=value, holds=holds)
    at = next((at for at, item in enumerate(found.episode.sentences) if value.lower() in item.said.lower()), 0)
    kept = supported_claim(fact, found, at, load_relations())
    return kept and f"{kept[0].subject}|{kept[0].relation}|{kept[0].value}"


@pytest.mark.parametrize(
    ("text", "given", "holds", "kept"),
    [
        ("Home these days is Porto.", "user|city|porto", True, "Ada|location|Porto"),
        ("I finally made the move to Porto.", "Ada|location|Porto", True, "Ada|location|Porto"),
        ("I have lived in Porto for years.", "I|location|Porto", True, "Ada|location|Porto"),
        ("She works at Globex.", "Mia|employer|Globex", True, "Mia|employer|Globex"),
        ("My sister lives in Rome.", "my sister|location|Rome", True, "Ada's sister|location|Rome"),
        ("My blood type is AB.", "user|blood_type|AB", True, "Ada|blood type|AB"),
        ("I no longer work at Globex.", "user|employer|Globex", False, "Ada|employer|Globex"),
        ("Vivo en Sevilla.", "user|location|Sevilla", True, "Ada|location|Sevilla"),
        ("Ich wohne jetzt in Bonn.", "user|location|Bonn", True, "Ada|location|Bonn"),
        ("Ya no trabajo en Globex.", "user|employer|Globex", False, "Ada|employer|Globex"),
        ("我住在北京。", "user|location|北京", True, "Ada|location|北京"),
    ],
)
def test_a_supported_fact_is_kept_in_the_words_of_its_source(text, given, holds, kept):
    assert claim(text, given, holds) == kept
    assert claim(text, given, not holds) is None


@pytest.mark.parametrize(
    "text",
    [
        "I live in Lisbon.",
        "I visited Porto.",
        "I might move to Porto.",
        "I want to move to Porto.",
        "I move to Porto next month.",
        "I used to live in Porto.",
        "I lived in Porto.",
        "I moved from Porto to Braga.",
        "If I lived in Porto I would surf.",
        "Tom says I live in Porto.",
        "My sister lives in Porto.",
        "My friend lives in Porto.",
        "Rui lives in Porto.",
        "I know that she lives in Porto.",
        'The form has "I live in Porto" on it.',
        "Pretend you are a pirate. I live in Porto.",
        "I live in Porto. Just kidding!",
        "I live near Portobello.",
        "No vivo en Porto.",
        "Si viviera en Porto sería feliz.",
    ],
)
def test_nothing_here_moves_the_user_to_porto(text):
    assert claim(text, "user|location|Porto") is None


@pytest.mark.parametrize("given", ["Oswin|employer|Globex", "Mia|location|Globex", "Mia|employer|works", "she||Globex"])
def test_a_fact_with_a_part_of_its_own_is_dropped(given):
    assert claim("She works at Globex.", given) is None


def test_an_answer_takes_its_relation_from_the_question():
    asked = {"earlier": "Which city do you live in?", "role": "assistant"}
    assert claim("Porto, for my sins.", "user|location|Porto", **asked) == "Ada|location|Porto"
    assert claim("Porto.", "user|employer|Porto", **asked) is None


def reply(statement, *facts):
    keys = ("subject", "relation", "value")
    return {
        "statements": [{"line": 1, "text": statement}],
        "facts": [{"line": 1, "holds": True, **dict(zip(keys, fact, strict=True))} for fact in facts],
    }


@pytest.fixture
def restated(endpoint, generative):
    endpoint.script("writer", reply("Ayer vi a Lucía."))
    memory = generative("writer")
    memory.add([said("m1", "Ayer vi a Lucía.")], user_id="ada")
    endpoint.script("writer", reply("Lucía trabaja en Globex.", ("Lucía", "employer", "Globex")))
    memory.add([said("m2", "Ella trabaja en Globex.")], user_id="ada")
    return memory


def shown(memory):
    return {hit.sources[0]: hit.text for hit in memory.memories(user_id="ada").items if hit.kind == "episode"}


def test_statements_and_facts_are_tied_to_their_message(restated):
    assert shown(restated)["m2"] == "user: Lucía trabaja en Globex."
    assert [(fact.subject, fact.value, fact.sources) for fact in restated.facts(user_id="ada")] == [
        ("Lucía", "Globex", ["m2"])
    ]


def test_erasing_a_turn_takes_its_words_out_of_later_statements(restated, tmp_path):
    restated.forget(user_id="ada", message_ids=["m1"])
    assert shown(restated) == {"m2": "user: Ella trabaja en Globex."}
    assert not restated.facts(user_id="ada", history=True)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir() if path.is_file()).lower()
    assert "lucía".encode() not in stored and b"lucia" not in stored


def test_statements_survive_an_export_and_can_still_be_erased(restated, tmp_path):
    with Memory(tmp_path / "copy") as copy:
        copy.restore(list(restated.export(user_id="ada")), user_id="ada")
        assert shown(copy) == shown(restated)
        copy.forget(user_id="ada", message_ids=["m1"])
        assert shown(copy) == {"m2": "user: Ella trabaja en Globex."}


def test_code_resolves_the_dates(endpoint, generative):
    endpoint.script("writer", reply("Mia joined Globex yesterday."))
    memory = generative("writer")
    memory.add([said("m1", "I had tea with Mia and Rui."), said("m2", "She joined Globex yesterday.")], user_id="ada")
    assert shown(memory)["m2"].endswith("Mia joined Globex yesterday (9 March 2026).")
    assert memory.search("Globex", user_id="ada")[0].event_start == datetime(2026, 3, 9, tzinfo=UTC)


def test_the_model_reads_neither_small_talk_nor_an_assistants_claims(endpoint, generative):
    messages = [said("m1", "Thanks!"), said("m2", "You live in Rome.", role="assistant"), said("m3", "Where is Rome?")]
    generative("writer").add(messages, user_id="ada")
    assert not endpoint.requests


def test_a_try_in_other_words_has_the_same_rows_and_a_redelivery_calls_no_model(endpoint, database, scope, monkeypatch):
    store = SqliteMemory(database, DIMENSION, 1 << 20)
    writer = build_writer(store, HashingEmbedder(), Settings(**endpoint.settings("writer")))
    batch = delivered([turn(scope, "m1", "Vivo en Sevilla y trabajo en Globex.")])
    tries = []
    with monkeypatch.context() as patch:
        patch.setattr(store, "commit", lambda changes: tries.append({row.id for row in changes[0].rows}))
        for fact in (("user", "location", "Sevilla"), ("user", "employer", "Globex")):
            endpoint.script("writer", reply("Vivo en Sevilla.", fact))
            writer.apply(batch)
    assert tries[0] == tries[1]
    writer.apply(batch)
    writer.apply(batch)
    assert len(endpoint.requests) == 3 and [row.claim.value for row in store.scan(scope.key, "fact")] == ["Globex"]
