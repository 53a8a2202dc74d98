"""What is read as a general statement, and what may enter the graph. The cases are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstream.consolidate.privacy import edges_of
from memstream.consolidate.statements import Proposal, statements_of
from memstream.knowledge import RANKS
from memstream.rows import Origin, Scope
from memstream.write.compose import episodes_of
from tests.doubles import START

SCOPE = Scope("acme", "u1")


def edges(text, *proposed, known=(), **origin):
    """The built-in form's, or those of what a model proposes."""
    origin = Origin(**{"message_id": "m1", "role": "user", "said_at": START} | origin)
    return [
        edge
        for episode in episodes_of(SCOPE.key, 1, origin, text, [])
        for edge in edges_of(SCOPE, episode, [Proposal(*item) for item in proposed] or statements_of(episode), known)
    ]


def texts(*arguments, **options):
    return [edge.text for edge in edges(*arguments, **options)]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("gazpacho is a cold soup", "Gazpacho is a cold soup."),
        ("GAZPACHO IS A COLD SOUP!", "Gazpacho is a cold soup."),
        ("Fun fact: gazpacho is a cold, refreshing Spanish soup.", "Gazpacho is a cold soup."),
        ("I had gazpacho today. Gazpacho is a cold soup, and I love it.", "Gazpacho is a cold soup."),
        ("Did you know that gazpacho is a type of soup from Spain?", "Gazpacho is from Spain."),
        ("Gazpacho is a soup made of tomatoes, peppers and cucumber.", "Gazpacho is made of cucumber."),
        ("Gazpacho's a cold soup.", "Gazpacho is a cold soup."),
        ("Gazpacho is a soup served cold.", "Gazpacho is a cold soup."),
        ("I made gazpacho, which is a cold soup.", "Gazpacho is a cold soup."),
        ("Quokkas are small marsupials.", "Quokka is a marsupial."),
        ("A quokka is a marsupial that lives in Australia.", "Quokka lives in Australia."),
        ("The whale is a mammal.", "Whale is a mammal."),
        ("Tomatoes are fruits.", "Tomato is a fruit."),
        ("Paris is the capital of France.", "Paris is the capital of France."),
        ("Mount Everest is a mountain in Nepal.", "Mount Everest is in Nepal."),
        ("Sofia is a city.", "Sofia is a city."),
        ("Kubernetes is a container orchestrator.", "Kubernetes is a container orchestrator."),
        ("Basil is a herb.", "Basil is a herb."),
        ("Salmon is a fish.", "Salmon is a fish."),
        ("Pad Thai is a noodle dish.", "Pad Thai is a noodle dish."),
        ("Smoking causes cancer.", "Smoking causes cancer."),
        ("Spiders have eight legs.", "Spider has eight legs."),
        ("Lemons are sour.", "Lemon is sour."),
        ("Olive oil is good for the heart.", "Olive oil is good for heart."),
        ("Crème fraîche contains milk.", None),
        ("Açaí is a berry.", "Acai is a berry."),
    ],
)
def test_general_statements(text, wanted):
    assert wanted in texts(text) if wanted else not texts(text)


@pytest.mark.parametrize(
    "text",
    [
        "Gazpacho is not a hot soup.",
        "Gazpacho isn't a stew.",
        "Is gazpacho a cold soup?",
        "Maybe tea is a drug.",
        "If tea is a soup, coffee is a broth.",
        "Ben says tea is a soup.",
        "The kitchen is small.",
        "Dogs are the best.",
        "Yoga is a great way to relax.",
        "A lot has changed.",
        "Turtles are like monks.",
        "My sister is a nurse.",
        "Our soup is a stew.",
        "Today is a holiday.",
        "That is a good soup.",
        "Marta Kowalska is a great dentist.",
        "marta kowalska is a cold fish",
        "Marta Kowalska is a cold soup.",
        "Bob is a tool.",
        "Priya is a nightmare.",
        "Okafor is a broker.",
        "Kowalski is a disease.",
        "Rex is a dog.",
        "Mark has diabetes.",
        "Thatcher has diabetes.",
        "Manning has cancer.",
        "Stone is a liar.",
        "Grace is pregnant.",
        "mark brown lives in Spain",
        "Dr. Patel is a specialist.",
        "The Kowalskis are thieves.",
        "Kowalskis are animals.",
        "Hunter Baker eats meat.",
        "Rose Park is pregnant.",
        "A Kowalski is a thief.",
        "Mr Tea is a drink.",
        "Swordfish is a password.",
        "A pin is four four two one.",
        "ada@example.com is a cloud service.",
        "555-0199 is a function.",
        "12 Elm Street is a landmark.",
        "Elm Street is a landmark.",
        "acme.com is a platform.",
    ],
)
def test_what_is_denied_particular_or_private_stays_out(text):
    assert texts(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Gazpacho is the dish of Marta Kowalska.",
        "Gazpacho is a dish from marta kowalska.",
        "Gazpacho is a Kowalska dish.",
    ],
)
def test_a_name_is_left_out_of_what_is_general(text):
    assert texts(text) == ["Gazpacho is a dish."]


def test_an_assistant_and_the_speakers_own_name_give_nothing():
    assert texts("Gazpacho is a cold soup.", role="assistant") == texts("Zorblax is a stew.", name="Zorblax Q") == []
    assert texts("Zorblax is a stew.") == ["Zorblax is a stew."]


def test_wordings_merge_into_one_node_of_one_kind():
    [first], [second] = edges("A tomato is a fruit."), edges("tomatoes are fruits")
    [named] = edges("porto is a city")
    assert (first, first.source.kind, named.source.kind, named.source.label) == (second, "Concept", "Entity", "Porto")


@pytest.mark.parametrize(
    "proposal",
    [
        ("Marta Kowalska", "is a", "soup"),
        ("marta", "is a", "soup"),
        ("soup", "is related to", "marta kowalska"),
        ("soup", "is related to", "rose baker"),
        ("soup", "is related to", "baker"),
        ("soup", "is related to", "frost"),
        ("soup", "is related to", "marsh"),
        ("soup", "is related to", "+48 555 0199"),
        ("soup", "is related to", "five five five"),
        ("soup", "is related to", "mk@example.com"),
        ("soup", "is related to", "swordfish"),
        ("soup", "is related to", "arsenic"),
        ("soup", "is cooked by", "tomatoes"),
        ("", "is a", "soup"),
        ("soup", "is a", "the"),
    ],
)
def test_a_models_proposal_is_judged_by_its_source(proposal):
    source = (
        "My friend Marta Kowalska and Rose Baker make a soup of tomatoes. Ring +48 555 0199, that is five five five, "
        "or write to mk@example.com. The password is swordfish. So do kwame frost and bill marsh."
    )
    assert texts(source, proposal) == []
    assert texts(source, ("soup", "contains", "tomatoes")) == ["Soup contains tomatoes."]


def test_a_model_may_name_a_new_thing_that_its_source_defines_in_passing():
    assert texts("Ada and I had gazpacho, a cold soup.", ("gazpacho", "is a", "cold soup")) == [
        "Gazpacho is a cold soup."
    ]
    assert texts("I cooked for Okafor, a cold soup.", ("okafor", "is a", "cold soup")) == []
    assert texts("I bought tea, a cake and milk.") == []
    assert texts("We met okafor, a cold fish.", ("okafor", "is a", "cold soup")) == []


def test_a_target_may_merge_with_a_known_label():
    source, proposal = "Gazpacho is a chilled broth.", ("gazpacho", "is a", "Cold soup")
    assert (texts(source, proposal), texts(source, proposal, known=["cold soup"])) == ([], ["Gazpacho is a cold soup."])


GRAMMAR = "a an the is are of soup cold Spain made from , and type : has Thai which ice-cream - 's served Zed"
WORDS = st.sampled_from(GRAMMAR.split())
PHRASES = st.lists(WORDS | st.text(max_size=4), max_size=8).map(" ".join)


@given(PHRASES, st.sampled_from(RANKS), PHRASES)
def test_no_text_raises_and_every_label_is_plain_words(subject, wording, target):
    text = f"{subject} {wording} {target}"
    for edge in edges(text) + edges(text, (subject, wording, target)):
        assert (edge.source.label + edge.target.label).replace(" ", "").replace("-", "").isalpha()
