import json
from xml.etree import ElementTree

import pytest

from memstream.evaluate import changes, perturb, study
from memstream.evaluate.corpora import read_corpus
from memstream.recall.ranker import load_ranker

TURNS = [
    ("Ada", "Hi Ben! I bought a yellow kayak yesterday. It was expensive."),
    ("Ben", "Thanks!"),
    ("Ben", "My greyhound Biscuit hates the water."),
    ("Ada", "My sister teaches chemistry in Leeds."),
]


@pytest.fixture
def corpus(tmp_path):
    session = [{"dia_id": f"D1:{at}", "speaker": name, "text": text} for at, (name, text) in enumerate(TURNS)]
    questions = [
        {"question": "What did Ada buy?", "answer": "a yellow kayak", "evidence": ["D1:0"], "category": 4},
        {"question": "What does Ada's sister teach?", "answer": "chemistry", "evidence": ["D1:3"], "category": 4},
        {"question": "Which opera did Ben see?", "evidence": [], "category": 5},
    ]
    chat = {"session_1": session, "session_1_date_time": "1:56 pm on 8 May, 2023"}
    path = tmp_path / "corpus.json"
    path.write_text(json.dumps([{"sample_id": name, "conversation": chat, "qa": questions} for name in "ab"]))
    return path


def test_in_bursts_the_evidence_is_the_piece_with_the_answer(corpus):
    copy = perturb.in_bursts(*read_corpus("locomo", corpus, "test"))
    [cited] = [message["content"] for message in copy.messages if message["id"] in copy.questions[0].evidence]
    assert cited.lower().rstrip(".") == "i bought a yellow kayak yesterday"


def test_a_grown_chat_has_the_size_and_only_the_early_questions(corpus):
    copy = perturb.grown(*read_corpus("locomo", corpus, "test"), 2, 30, (f"Noise {n}" for n in range(99)))
    assert len({message["id"] for message in copy.messages}) == 30
    assert [question.text for question in copy.questions] == ["What did Ada buy?"]


def test_fit_writes_weights_that_load(run, corpus, tmp_path):
    assert run("fit", "--locomo", str(corpus), "--out", str(tmp_path / "weights.json"), user=None).exit_code == 0
    assert load_ranker(tmp_path / "weights.json").names == load_ranker().names


def test_study_reports_every_study_and_draws_the_plot(run, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "SIZES", (4, 12))
    monkeypatch.setattr(changes, "_USERS", 1)
    monkeypatch.setattr(changes, "_TURNS_BETWEEN", 1)
    plot = tmp_path / "recall.svg"
    report = json.loads(run("study", "locomo", str(corpus), "--json", "--plot", str(plot), user=None).stdout)
    assert list(report) == ["corpus", *study.STUDIES]
    assert (report["parts"]["whole"]["episodes"], report["parts"]["no gate"]["episodes"]) == (3, 4)
    assert report["changes"]["whole"]["first"] == report["growth"]["12 turns"]["recall"] == 1
    assert len(ElementTree.fromstring(plot.read_text()).findall("{*}polyline")) == 3
