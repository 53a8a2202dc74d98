import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstream.language.tokens import count_tokens, fold, terms, words


@pytest.mark.parametrize(
    ("text", "folded"), [("Café ZÜRICH", "cafe zurich"), ("Søren Łódź", "soren lodz"), ("Straße ＡＢ", "strasse ab")]
)
def test_fold(text, folded):
    assert fold(text) == folded


def test_words_keep_apostrophes_and_vowel_signs():
    assert words("I’m snake_case, मुझे क्रिकेट।") == ["i'm", "snake", "case", "मुझे", "क्रिकेट"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The children were running", ["child", "run"]),
        ("I bought Marta's bees", ["buy", "marta", "bee"]),
        ("QX7-99ZK", ["qx7", "99zk"]),
        ("吃芒果", ["吃芒", "芒果", "吃", "芒", "果"]),
        ("iPhoneケース", ["iphon", "ケー", "ース"]),
        ("?! 🐝", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(("text", "count"), [("", 0), ("I keep bees.", 4), ("123456789", 3), ("芒果", 3)])
def test_count_tokens(text, count):
    assert count_tokens(text) == count


@given(st.lists(st.text() | st.text("aAB1 '.-é芒")))
def test_a_budget_can_be_spent_line_by_line(lines):
    assert count_tokens("\n".join(lines)) <= sum(count_tokens(line) + 1 for line in lines)


@given(st.text())
def test_terms_survive_being_stored_with_spaces_between(text):
    assert " ".join(terms(text)).split() == terms(text)
