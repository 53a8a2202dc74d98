import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstream.language.sentences import ends_as_question, passages, split_sentences
from memstream.language.tokens import count_tokens

PIECES = st.sampled_from(["Dr", "bees", ". ", "?", "\n", " ", ", ", "。", "芒果" * 40, "x" * 300, "1", '"', "🐝"])


@pytest.mark.parametrize(
    "sentences",
    [
        [],
        ["I keep bees. ", "Do you? ", "Yes!"],
        ["Dr. Reis paid 3.50 to J. Smith, e.g. in cash."],
        ['She said "go." ', "I went."],
        ["So did I. ", "It rained."],
        ["1. Buy bees\n", "2. Wait"],
        ["我喜欢芒果。", "你呢？"],
        ["他说：“我喜欢芒果。”", "你呢？"],
        ["「行きますか？」", "はい。"],
    ],
)
def test_split_sentences(sentences):
    assert split_sentences("".join(sentences)) == sentences


@given(st.text() | st.lists(PIECES).map("".join))
def test_sentences_are_bounded_and_join_to_the_text(text):
    sentences = split_sentences(text)
    assert "".join(sentences) == text
    assert all(sentence and count_tokens(sentence) <= 120 for sentence in sentences)


@given(st.lists(st.integers(0, 80), min_size=1))
def test_passages_are_bounded_and_hold_every_sentence_once(sizes):
    runs = [sizes[passage] for passage in passages(sizes)]
    assert [size for run in runs for size in run] == sizes
    assert all(run and sum(run) <= 120 for run in runs)


@pytest.mark.parametrize(
    ("sentence", "expected"), [("Why? ", True), ('"Why?!" 🐝', True), ("你呢？", True), ("Why? No.", False)]
)
def test_ends_as_question(sentence, expected):
    assert ends_as_question(sentence) is expected
