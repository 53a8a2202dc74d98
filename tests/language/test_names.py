import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstream.language.names import find_names, is_personal


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("I met Marta Reis in São Paulo on Monday.", ["Marta Reis", "São Paulo"]),
        ("We fed Marta's Biscuit.", ["Marta", "Biscuit"]),
        ("Thanks, Ada!", ["Ada"]),
        ("Running helps.", []),
        ("The code is in C++ for AT&T.", ["C++", "AT&T"]),
        ("I met O'Brien and Jean-Luc.", ["O'Brien", "Jean-Luc"]),
        ("I met O'Brien's son.", ["O'Brien"]),
        ("I moved to the US to work in IT.", ["US", "IT"]),
        ("I am SO proud of Hope.", ["Hope"]),
        ("IT IS SO ON", []),
        ("Yes, Will you come? And I'm in.", []),
    ],
)
def test_find_names(sentence, expected):
    assert [name.text for name in find_names(sentence)] == expected


def test_a_place_is_not_taken_for_a_person():
    assert [is_personal(name) for name in find_names("I met Marta in Porto.")] == [True, False]


@given(st.text() | st.text("Aas'’ ,-_"))
def test_names_are_words_of_the_sentence(sentence):
    assert all(word in sentence for name in find_names(sentence) for word in name.text.split(" "))
