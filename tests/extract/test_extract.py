from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memstream.language.sentences import split_sentences
from memstream.rows import Origin, Role
from memstream.scene.claims import Claim
from memstream.scene.relations import Relations, load_relations
from memstream.write.extract import extract
from memstream.write.window import Turn

NOW = datetime(2025, 2, 15, 12, tzinfo=UTC)


def turn(text: str, role: Role = "user", name: str | None = None) -> Turn:
    return Turn(role, name or role, tuple(split_sentences(text)), None, ())


def claims(
    text: str,
    window: Sequence[Turn] = (),
    role: Role = "user",
    name: str | None = None,
    relations: Relations | None = None,
) -> list[Claim]:
    origin = Origin(message_id="m", role=role, name=name, said_at=NOW)
    return extract(origin, split_sentences(text), window, relations or load_relations())


def stated(found: Sequence[Claim]) -> set[str]:
    return {
        f"{it.subject} | {it.relation} | {it.value}{'' if it.affirmed else ' (not)'}"
        + (" (past)" if it.tense == "past" else "")
        for it in found
        if it.mood == "stated"
    }


STATEMENTS = {
    "I live in Lisbon.": ["user | location | Lisbon"],
    "just moved to delft lol": ["user | location | delft"],
    "I’m based in São Paulo these days": ["user | location | São Paulo"],
    "I live in a small flat in Oslo, what should I see?": ["user | location | Oslo"],
    "I moved from Lisbon to Porto.": ["user | location | Porto", "user | location | Lisbon (past)"],
    "I used to live in Perth, but now I'm in Hobart.": ["user | location | Perth (past)", "user | location | Hobart"],
    "When I was a kid we moved to Cork.": ["user | location | Cork (past)"],
    "I don't live in Madrid, I live in Seville.": ["user | location | Madrid (not)", "user | location | Seville"],
    "I have never lived in Madrid.": ["user | location | Madrid (not)"],
    "I'm a nurse at Globex.": ["user | occupation | nurse", "user | employer | Globex"],
    "I no longer work at Initech.": ["user | employer | Initech (not) (past)"],
    "I quit my job.": ["user | employer |  (not) (past)"],
    "I left Hooli.": ["user | employer | Hooli (not)", "user | location | Hooli (not)"],
    "I sold the Fiat, I drive a Kia now.": ["user | car | Fiat (not) (past)", "user | car | Kia"],
    "I traded in my Fiat for a Kia.": ["user | car | Fiat (past)", "user | car | Kia"],
    "I switched from Vim to Emacs.": ["user | uses | Vim (past)", "user | uses | Emacs"],
    "I'm allergic to peanuts and shellfish.": ["user | allergy | peanuts", "user | allergy | shellfish"],
    "I can't stand cilantro.": ["user | dislikes | cilantro"],
    "I've stopped playing tennis.": ["user | plays | tennis (not) (past)"],
    "Sorry, my name is John, not Jon.": ["user | name | John", "user | name | Jon (not)"],
    "You can call me Sam.": ["user | name | Sam"],
    "I'm 34 years old.": ["user | age | 34"],
    "My locker number is now 377.": ["user | locker number | 377"],
    "I changed my gate code to 4411.": ["user | gate code | 4411"],
    "Blue is my favourite colour.": ["user | favorite color | Blue"],
    'My favourite book is "Dune".': ["user | favorite book | Dune"],
    "My email is a.b@example.com": ["user | email | a.b@example.com"],
    "The launch deadline has moved to 5 May 2025.": ["user | launch deadline | 5 May 2025"],
    "My piano exam is tomorrow.": ["user | piano exam | 16 February 2025"],
    "Ravi switched to team Elm.": ["Ravi | team | Elm"],
    "My brother lives in Naples.": ["user's brother | location | Naples"],
    "My sister Mia works at Bank of America.": ["user | sister | Mia", "Mia | employer | Bank of America"],
    "My wife's name is Ana. She's a doctor.": ["user | partner | Ana", "Ana | occupation | doctor"],
    "Priya, my manager, lives in Pune.": ["user | manager | Priya", "Priya | location | Pune"],
    "I have a dog named Rex.": ["user | pet | dog", "user | dog | Rex"],
}

NOT_STATED = [
    "I live in Oslo, he said he knew.",
    "I study Mondays and Fridays.",
    "I'm going swimming tomorrow.",
    "I use a lot of RAM.",
    "My code in main.py is 400 lines.",
    "I switched banks, I'm at Starbucks now.",
    "For some reason the courier thinks I live in Turku.",
    "I keep my bike in Oslo.",
    "I'm a beginner at Python.",
    "I'm a regular at Starbucks.",
    "When I worked on Saturday I was tired.",
    "If I had known when I lived in Rome, I would have stayed.",
    "I ride a Greyhound to Boston.",
    "I drank wine last night.",
    "The delivery was 20 minutes late.",
    "My script pushed the data to March.",
    "They switched me to Lexapro.",
    "They transferred me to Sarah.",
    "I do support for Ana.",
    "Hi, this is Tom's laptop.",
    "First day at Norcroft tomorrow.",
    "Do I live in Oslo?",
    "do i live in oslo",
    "I live in Oslo?",
    '"Does Lucas use Go?"',
    'She wrote "I live in Paris. I work at Dior." to me.',
    "```\nHello.\nI live in Paris.\n```",
    "> I live in Paris.",
    "Translate this: I live in Paris.",
    "Pretend you are my friend. I live in Paris.",
    "I live in Paris. Just kidding!",
    "Someone claimed that Lucas works at Vandelay.",
    "According to Ann, Lucas works at Vandelay.",
    "Lucas works at Vandelay, or so I heard.",
    "It's not true that I live in Madrid.",
    "If I moved to Tokyo, would I need a visa?",
    "I wish I lived in Paris.",
    "I'd love to live in Nice one day.",
    "I'm moving to Berlin next month.",
    "I almost moved to Berlin.",
    "I moved to London for a week.",
    "You live in Dublin.",
    "He lives in Paris.",
    "I have a friend who quit and moved to Oslo.",
    "my day is great",
    "The view is amazing.",
    "My job is a grind.",
    "My mother is Italian.",
    "I love it",
    "I love how you did that.",
    "i live in fear",
    "I was moved to tears.",
    "It drives me crazy.",
    "I drive Mia to school.",
    "i moved to the next step",
    "I'm 5 minutes late.",
    "I played chess.",
    "Since moving to Berlin is expensive, I stay put.",
    "Since joining Google would mean relocating, I declined.",
    "Being a doctor, I imagine, is hard.",
    "Being a lawyer, I would never do that.",
    "I got lost after moving to Gate B.",
    "I'd have had to move to Berlin.",
    "I've been with Geico for ten years and the company keeps raising prices.",
    "I'm with Thandiwe now, she just got off work.",
    "I'm at Nike now.",
    "I'm at Lidl as a customer.",
    "Based in Berlin, the company makes shoes.",
    "Tom is home now.",
    "I live near Walmart.",
    "I work for Ben.",
    "I love pushing myself.",
    "I love spots like this one.",
    "I love books set in space.",
    "I love combining art and tech.",
    "I got into Stanford.",
    "Ich wohne in Graz.",
    "",
]

ANSWERS = [
    ("Which city do you live in?", "Tartu.", ["user | location | Tartu"]),
    ("Nice! And where do you work?", "at Globex", ["user | employer | Globex"]),
    ("What's your locker number?", "It's 214", ["user | locker number | 214"]),
    ("Where does your sister live?", "Oslo", ["user's sister | location | Oslo"]),
    ("Are you vegan?", "Yes", ["user | diet | vegan"]),
    ("Do you still live in Oslo?", "No", ["user | location | Oslo (not) (past)"]),
    ("Do you live in Oslo?", "No, in Bergen.", ["user | location | Oslo (not)", "user | location | Bergen"]),
    ("Which city do you live in?", "thanks", []),
    ("Where would you like to live?", "Tartu", []),
    ("What is the capital of Estonia?", "Tallinn", []),
]

FOLLOW_UPS = [
    ("My sister is called Mia.", "She works at Umbrella.", ["Mia | employer | Umbrella"]),
    ("My sister is called Mia.", "He works at Umbrella.", []),
    ("My sister Mia and my mother Ann came over.", "She works at Umbrella.", []),
    ("My locker number is 214.", "I changed it to 377.", ["user | locker number | 377"]),
    ("The launch deadline is 1 April.", "The new deadline is 5 May.", ["user | launch deadline | 5 May"]),
]


@pytest.mark.parametrize(("text", "expected"), STATEMENTS.items())
def test_statements(text: str, expected: list[str]) -> None:
    assert stated(claims(text)) == set(expected)


@pytest.mark.parametrize("text", NOT_STATED)
def test_what_states_nothing(text: str) -> None:
    assert stated(claims(text)) == set()


@pytest.mark.parametrize(("question", "answer", "expected"), ANSWERS)
def test_short_answers_lean_on_their_question(question: str, answer: str, expected: list[str]) -> None:
    found = claims(answer, [turn("Hello."), turn(question, "assistant")])
    assert stated(found) == set(expected)
    assert all(claim.leans_on == 1 for claim in found)


@pytest.mark.parametrize(("before", "text", "expected"), FOLLOW_UPS)
def test_references_lean_on_their_turn(before: str, text: str, expected: list[str]) -> None:
    found = claims(text, [turn(before), turn("I see.", "assistant")])
    assert stated(found) == set(expected)
    assert all(claim.leans_on == 0 for claim in found)


def test_a_claim_has_its_sentence_time_and_speaker() -> None:
    assert claims("Hello there. I moved to Porto yesterday.", name="Ada") == [
        Claim(
            subject="Ada", relation="location", value="Porto", valid_from=datetime(2025, 2, 14, tzinfo=UTC), sentence=1
        )
    ]


def test_other_moods_are_named() -> None:
    texts = ["I heard Lucas moved to Natal.", "I might move to Natal.", "I live in Natal?"]
    assert [claim.mood for text in texts for claim in claims(text)] == ["reported", "planned", "asked"]


def test_an_assistant_claims_nothing() -> None:
    assert claims("I live in Galway.", role="assistant") == []


def test_a_deployment_adds_a_relation(tmp_path: Path) -> None:
    path = tmp_path / "relations.toml"
    path.write_text('[relations.bank]\nkind = "name"\nverbs = ["bank with"]\n')
    assert stated(claims("I bank with Monzo.", relations=load_relations(path))) == {"user | bank | Monzo"}


_SAID = [*STATEMENTS, *NOT_STATED, *(text for row in ANSWERS + FOLLOW_UPS for text in row[:2])]
_WORDS = sorted({word for text in _SAID for word in text.split()} | set(",.?:'\"(-") | {"'s"})
_TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(_WORDS), max_size=14).map(" ".join) | st.sampled_from(_SAID)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(_TEXTS, _TEXTS, _TEXTS)
def test_no_text_raises(before: str, question: str, text: str) -> None:
    for claim in claims(text, [turn(before), turn(f"{question}?", "assistant")]):
        assert claim.subject and claim.relation and (claim.value or not claim.affirmed)
        assert claim.valid_from is None or claim.valid_from <= NOW


def test_a_correction_leans_on_the_turn_that_it_corrects() -> None:
    found = claims("Sorry, I meant Boston.", [turn("I live in Austin."), turn("Noted.", "assistant")])
    assert stated(found) == {"user | location | Austin (not)", "user | location | Boston"}
    assert {claim.leans_on for claim in found} == {0}


def test_nobody_corrects_another_speaker() -> None:
    assert claims("Sorry, I meant Boston.", [turn("I live in Austin.", name="Ana")], name="Rui") == []


def test_an_accepted_job_counts_though_it_starts_later() -> None:
    found = claims("I accepted a job as a tester at Globex, starting on 16 March.")
    assert stated(found) == {"user | occupation | tester", "user | employer | Globex"}


@pytest.mark.parametrize(
    ("text", "owned"),
    [("I have to pack my cello.", True), ("I want to sell my cello.", False), ("I like my cello teacher.", False)],
)
def test_an_instrument_of_ones_own(text: str, owned: bool) -> None:
    assert ("user | owns | cello" in stated(claims(text))) is owned
