import pytest

from tests.doubles import said

STORY = [
    said("m1", "I live in Lisbon. I work at Initech.", "2025-01-10T12:00:00+00:00"),
    said("m2", "I moved to Porto.", "2025-03-10T12:00:00+00:00"),
    said("m3", "I adopted a dog yesterday.", "2025-04-10T12:00:00+00:00"),
    said("m4", "My dog is called Waffles.", "2025-04-11T12:00:00+00:00"),
    said("m5", "The boiler broke because a valve had rusted through.", "2025-05-10T12:00:00+00:00"),
    said("m6", "I speak Hindi and Dutch.", "2025-06-10T12:00:00+00:00"),
]


@pytest.fixture
def ask(memory, user):
    memory.add(STORY, user_id=user)
    return lambda question: memory.ask(question, user_id=user)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Where do I live?", "Porto"),
        ("Where did I live before?", "Lisbon"),
        ("Where did I live in February 2025?", "Lisbon"),
        ("What is my dog's name?", "Waffles"),
        ("When did I adopt a dog?", "9 April 2025"),
        ("Do I live in Porto?", "Yes: Porto"),
        ("Do I still live in Lisbon?", "No: Porto"),
        ("Did I live in Lisbon?", "Yes: Lisbon (until 10 March 2025)"),
        ("Do I live in Portugal?", "Not that I know of: Porto"),
        ("Do I work at Globex?", "No: Initech"),
        ("Do I speak Dutch?", "Yes: Dutch"),
    ],
)
def test_a_slot_or_a_date_answers_in_a_few_words(ask, question, text):
    answer = ask(question)
    assert (answer.text, answer.abstained) == (text, False)
    assert answer.hits


def test_all_the_values_of_a_slot_are_given(ask):
    assert set(ask("Which languages do I speak?").text.split(", ")) == {"Hindi", "Dutch"}


def test_other_questions_get_the_best_statement(ask):
    assert "a valve had rusted through" in ask("Why did the boiler break?").text


@pytest.mark.parametrize("question", ["What is my blood type?", "What is my cat's name?", "Where does my sister live?"])
def test_what_was_never_said_is_not_answered_by_something_like_it(ask, question):
    assert ask(question).abstained


def test_an_empty_memory_abstains(memory, user):
    assert memory.ask("Where do I live?", user_id=user).abstained
