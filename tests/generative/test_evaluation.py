import json
import math

import pytest
from click.testing import CliRunner

from memstream import Memory, Settings
from memstream.cli.main import main
from memstream.evaluate.answer_measures import bleu_1, official_f1, set_f1, with_interval
from memstream.evaluate.corpora import Question
from tests import scripted
from tests.doubles import said

TURNS = ["I adopted a greyhound.", "I repair clocks for a living.", "I visited Ghent and Bruges."]
QUESTIONS = [
    {"question": "What did Ann adopt?", "answer": "a greyhound", "evidence": ["D1:0"], "category": 4},
    {"question": "What does Ann repair?", "answer": "clocks", "evidence": ["D1:1"], "category": 4},
    {"question": "Which towns has Ann visited?", "answer": "Ghent, Bruges", "evidence": ["D1:2"], "category": 1},
    {"question": "What does Ann's uncle sell?", "evidence": [], "category": 5},
]


@pytest.mark.parametrize(
    ("measure", "category", "gold", "answer", "score"),
    [
        (official_f1, "single-hop", "The painting, and running", "runs a painting!", 1.0),
        (official_f1, "single-hop", "red red car", "red bus", 0.4),
        (official_f1, "multi-hop", "Ghent, Bruges", "Bruges, old Ghent, Lille", (2 / 3 + 1) / 2),
        (official_f1, "open-domain", "Likely no; she fears heights", "no", 2 / 3),
        (official_f1, "temporal", "7 May 2023", "", 0.0),
        (set_f1, "single-hop", "the red red cars", "Red car.", 0.4),
        (bleu_1, "single-hop", "the red car", "red red", 0.5 * math.exp(-0.5)),
        (bleu_1, "single-hop", "car", "a red car.", 0.25),
        (bleu_1, "single-hop", "car", "", 0.0),
    ],
)
def test_measures(measure, category, gold, answer, score):
    assert measure(Question("?", category, gold, frozenset()), answer) == pytest.approx(score)


def test_the_interval_is_that_of_the_normal_approximation_for_many_scores():
    found = with_interval([0.0, 1.0] * 200)
    assert found == pytest.approx({"mean": 0.5, "low": 0.5 - 0.049, "high": 0.5 + 0.049}, abs=0.004)


@pytest.fixture
def corpus(tmp_path):
    session = [{"dia_id": f"D1:{at}", "speaker": "Ann", "text": text} for at, text in enumerate(TURNS)]
    chat = {"session_1": session, "session_1_date_time": "1:00 pm on 8 May, 2023"}
    path = tmp_path / "corpus.json"
    path.write_text(json.dumps([{"sample_id": name, "conversation": chat, "qa": QUESTIONS} for name in "ab"]))
    return path


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), env={"MEMSTREAM_LLM_CONCURRENCY": "1"})


def read(handler):
    """It knows dogs from any context, towns only from ours, and gives no JSON about clocks."""
    if "adopt?" in handler.case:
        return {"answer": "greyhounds"}
    if "visited?" in handler.case:
        return {"answer": "Ghent" if "<memory>" in handler.case else "Paris"}
    return "clocks" if "repair?" in handler.case else {"answer": None}


def test_an_interrupted_run_is_resumed_and_gives_each_contexts_scores(endpoint, corpus, tmp_path):
    journal = tmp_path / "answers.jsonl"
    command = ["eval", "locomo", corpus, "--answers", "--reader-url", endpoint.url, "--reader-model", "m"]
    endpoint.script("reader", *[read] * 4, scripted.status(401))
    stopped = cli(*command, "--resume", journal)
    assert stopped.exit_code == 1 and "HTTP 401" in stopped.output
    journal.write_text(journal.read_text() + '{"key": "cut o')

    endpoint.requests.clear()
    endpoint.script("reader", read)
    report = json.loads(cli(*command, "--resume", journal, "--json").stdout)
    assert len(endpoint.requests) == 3 * 3 + 2 - 4
    scores = {name: row["f1"]["mean"] for name, row in report["memstream"].items()}
    assert scores == {"multi-hop": 0.5, "single-hop": 0.5, "all": 0.5, "adversarial": 1.0}
    assert [report[name]["all"]["f1"]["mean"] for name in ("bm25", "gold")] == [0.3333, 0.3333]
    assert (report["f1_over_bm25"]["mean"], report["f1_over_bm25"]["low"]) == (0.1667, 0.0)
    assert report["memstream"]["all"]["invalid"] == 1

    endpoint.requests.clear()
    table = cli(*command, "--resume", journal, "--sample", 2, "--answerable-only").stdout
    assert "paired" in table and "adversarial" not in table and not endpoint.requests


def test_mistakes_are_named_and_no_file_is_harmed(endpoint, corpus):
    before = corpus.read_bytes()
    command = ["eval", "locomo", corpus]
    assert "--sample needs --answers" in cli(*command, "--sample", 2).output
    assert "reader_url" in cli(*command, "--answers").output
    reader = ["--answers", "--reader-url", endpoint.url, "--reader-model", "m"]
    assert "not a file of answers" in cli(*command, *reader, "--resume", corpus).output
    assert corpus.read_bytes() == before


def test_a_sample_is_the_selectors_own_prompt_with_the_right_reply(endpoint, tmp_path):
    labelled, out, store = tmp_path / "questions.jsonl", tmp_path / "samples.jsonl", tmp_path / "store"
    endpoint.script("selector", {"ids": []})
    with Memory(store, settings=Settings(**endpoint.settings("selector", selector_timeout=60))) as memory:
        memory.add([said(f"m{at}", text) for at, text in enumerate(TURNS)], user_id="ann")
        memory.search("What do I repair?", user_id="ann")
    questions = {"What do I repair?": ["m1"], "Who is my uncle?": [], "What did I sell?": ["gone"]}
    labelled.write_text(
        "".join(
            json.dumps({"user_id": "ann", "question": text, "evidence": ids}) + "\n" for text, ids in questions.items()
        )
    )
    command = ["samples", "questions", labelled, "--data", store, "--out", out]
    assert "wrote 2 samples" in cli(*command).output
    samples = {
        line["messages"][-1]["content"]: line["messages"][:-1] for line in map(json.loads, out.read_text().splitlines())
    }
    assert samples.keys() == {'{"ids": [1]}', '{"ids": []}'}
    assert samples['{"ids": [1]}'] == endpoint.prompts("selector")[0]
    assert samples['{"ids": [1]}'][-1]["content"].startswith("1. user: I repair clocks")

    labelled.write_text('\n{"user_id": "ann", "question": "Why?"}')
    assert "line 2: evidence" in cli(*command).output


def test_samples_come_from_a_benchmarks_tuning_split(corpus, tmp_path):
    assert (
        "wrote 3 samples from 4 questions"
        in cli("samples", "locomo", corpus, "--count", 3, "--out", tmp_path / "out").output
    )
