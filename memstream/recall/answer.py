"""The built-in reader: answers with a slot's value, a date, or the statement that fits best."""

from collections.abc import Sequence

from memstream.language.dates import day_label, find_times
from memstream.recall.hits import episode_hit
from memstream.recall.plan import Intent
from memstream.recall.quoting import best_sentence
from memstream.recall.route import looking_back, verdict
from memstream.rows import Episode
from memstream.scene.fold import Scene
from memstream.scene.spans import Span
from memstream.validation import localise

NO_ANSWER = "I don't have that in memory."
_VERDICTS = {True: "Yes", False: "No", None: "Not that I know of"}


def from_slots(spans: Sequence[Span], intent: Intent, scene: Scene) -> str:
    """An ended value answers only a question about the past; to any other, it is marked."""
    first, intent = spans[0], looking_back(intent)
    if decided := verdict(intent, scene):
        until = f" (until {day_label(first.end)})" if first.end else ""
        return f"{_VERDICTS[decided.holds]}: {first.value}{until}"
    looks_back = bool(intent.periods) or not intent.cues.isdisjoint({"before", "after"})
    alike = [span for span in spans if (span.relation, span.end is None) == (first.relation, first.end is None)]
    values = ", ".join(
        dict.fromkeys(span.value for span in (alike if scene.relations.get(first.relation).many else [first]))
    )
    return values if looks_back or first.end is None else f"No longer {values} (until {day_label(first.end)})"


def from_episode(episode: Episode, intent: Intent, scene: Scene) -> str:
    sentence = best_sentence(episode.sentences, intent)
    if "date" in intent.cues:
        now = localise(episode.origin.said_at, episode.origin.timezone)
        if times := [time for item in (sentence, *episode.sentences) for time in find_times(item.said, now)]:
            return times[0].label
        if "past" in intent.cues:
            return f"By {day_label(now)}"
    stated = [other for other in episode.sentences if other is sentence or other.tone == "statement"]
    return episode_hit(episode, scene, 0.0, sentences=stated).text.removeprefix(f"{episode.origin.speaker}: ")
