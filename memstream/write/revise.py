"""The events that take from memory: corrections and erasures. Each is committed alone, with one tombstone."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memstream.backends.ports import UserMemory
from memstream.events import EraseEvent, UpdateEvent
from memstream.portable import MAX_EPISODE_CHARS
from memstream.rows import Assertion, Episode, Head, Insight, Role, RowKind, Tombstone, anchor, digest, entry_id
from memstream.scene.claims import Claim
from memstream.scene.fold import Scene
from memstream.scene.relations import Relations
from memstream.scene.spans import saying_of
from memstream.write.compose import episode_row, fact_row, facts_of, statement_of
from memstream.write.draft import Draft
from memstream.write.insight import edited
from memstream.write.restate import Statement, as_said
from memstream.write.window import Turn


def erase(draft: Draft, seq: int, event: EraseEvent, store: UserMemory, relations: Relations) -> None:
    if event.target == "everything":
        draft.tombstone, draft.head = Tombstone(seq, None), Head()
        return
    ids = _with_sayings(event.ids, event, seq, store, relations) if event.target == "memory" else event.ids
    tombstone = _bury(draft, seq, {anchor(event.target, item) for item in ids}, store)
    if draft.head.speakers:
        rows = [*store.scan(draft.scope, "episode"), *draft.rows.values()]
        left = {
            row.origin.name for row in rows if isinstance(row, Episode) and not tombstone.covers(row.seq, row.anchors)
        }
        draft.head = replace(draft.head, speakers=tuple(name for name in draft.head.speakers if name in left))


def update(draft: Draft, seq: int, event: UpdateEvent, store: UserMemory, relations: Relations) -> None:
    ids = _with_sayings([event.memory_id, *event.other_ids], event, seq, store, relations)
    buried = {anchor("memory", memory_id) for memory_id in ids}
    rows = [
        row
        for row in store.anchored(draft.scope, buried)
        if isinstance(row, Episode | Assertion) and row.memory_id in ids
    ]
    earlier = sorted((row for row in rows if row.seq < seq), key=lambda row: (row.origin.said_at, row.seq))
    if not earlier:
        if rows:
            _resume(draft, seq, buried, store)
        else:
            draft.refuse(seq, "erased", "the memory was gone before the update reached it")
        return
    latest = earlier[-1]
    text = event.text.strip().removeprefix(f"{latest.origin.speaker}: ")
    if isinstance(latest, Insight):
        draft.add(edited(latest, seq, text))
    elif isinstance(latest, Episode):
        _correct_episode(draft, seq, latest, text, relations)
    else:
        facts = [row for row in earlier if isinstance(row, Assertion)]
        corrected, reworded = _correct_fact(draft.scope, seq, facts, text, store, relations)
        if any(len(new.said) > MAX_EPISODE_CHARS for new in reworded.values()):
            draft.refuse(seq, "failed", f"text: it would take an episode past {MAX_EPISODE_CHARS:,} characters")
            return
        draft.add(*corrected, *reworded.values())
        buried |= {anchor("row", row_id) for row_id in reworded}
        buried |= {anchor("gist", fact.episode_id) for fact in facts}
    _keep_place(draft, store)
    _bury(draft, seq, buried, store)


def _resume(draft: Draft, seq: int, buried: set[str], store: UserMemory) -> None:
    """A commit that was cut short has written the new versions and hidden the old. Its notice and head are missing."""
    kinds: list[RowKind] = ["episode", "insight", "fact"]
    written = [row for kind in kinds for row in store.scan(draft.scope, kind) if row.seq == seq]
    draft.add(*written)
    _keep_place(draft, store)
    _bury(draft, seq, buried | {anchor("gist", row.episode_id) for row in written if isinstance(row, Assertion)}, store)


def _keep_place(draft: Draft, store: UserMemory) -> None:
    """New versions of facts stay where their message stands in the log, and those of episodes keep their id."""
    facts = [row for row in draft.rows.values() if isinstance(row, Assertion)]
    wanted = {draft.scope: [entry_id(fact.origin.message_id) for fact in facts]}
    entries = store.lookup(wanted, ["entry"])[draft.scope]
    for fact in facts:
        if entry := entries.get(entry_id(fact.origin.message_id)):
            draft.rows[fact.id] = replace(fact, told_seq=entry.seq)
    for row in draft.rows.values():
        if isinstance(row, Episode):
            draft.note_correction(row.memory_id)


def _with_sayings(
    ids: Sequence[str], event: EraseEvent | UpdateEvent, seq: int, store: UserMemory, relations: Relations
) -> list[str]:
    """A fact is shown under one id, but each message that stated it gave it another."""
    facts = [row for row in store.scan(event.scope.key, "fact") if isinstance(row, Assertion) and row.seq < seq]
    named = set(ids)
    if not any(fact.memory_id in named for fact in facts):
        return list(ids)
    spans = Scene(facts, relations, event.user_id).spans
    found = {span for span in spans if any(fact.memory_id in named for fact in span.facts)}
    # A correction rewords episodes, each with all its repeats, and the facts of those must follow.
    while isinstance(event, UpdateEvent):
        sayings = {saying_of(fact) for span in found for fact in span.facts}
        if not (alike := {span for span in spans if not sayings.isdisjoint(map(saying_of, span.facts))} - found):
            break
        found |= alike
    return sorted(named | {fact.memory_id for span in found for fact in span.facts})


def _correct_episode(draft: Draft, seq: int, old: Episode, text: str, relations: Relations) -> None:
    """An answer keeps its question if the new text still quotes that."""
    statement = statement_of(old.origin, as_said(text, old).strip() or text)
    window = []
    if (borrowed := old.borrowed) and text.startswith(f'(asked "{borrowed.text}") '):
        asker: Role = "assistant" if old.origin.role == "user" else "user"
        statement = replace(statement, borrowed=borrowed)
        window = [Turn(asker, asker, (borrowed.text,), borrowed.message_id, borrowed.anchors)]
    episode = _version(draft.scope, seq, old, statement)
    draft.add(episode, *facts_of(draft.scope, [episode], window, relations))


def _correct_fact(
    scope: str, seq: int, facts: Sequence[Assertion], text: str, store: UserMemory, relations: Relations
) -> tuple[list[Assertion], dict[str, Episode]]:
    """The facts' new versions, and those of the episodes that stated them, by the ids of their old rows."""
    old = facts[-1].claim
    value, statement = _read_correction(scope, facts[-1], text, relations)
    corrected = []
    for fact in facts:
        claim = replace(statement, valid_from=fact.claim.valid_from) if statement else replace(fact.claim, value=value)
        row = fact_row(scope, seq, fact.origin, fact.index, claim, fact.episode_id, fact.leans_on)
        # Under its old id it would hide the old version from a second try, which needs that to find the episodes.
        corrected.append(replace(row, id=digest(row.id, seq), memory_id=fact.memory_id))

    stated_in = {fact.episode_id: fact.claim for fact in facts}
    whole = text if statement else f"{old.relation}: {value}"
    reworded = {}
    for episode in store.anchored(scope, [anchor("memory", memory_id) for memory_id in stated_in]):
        if isinstance(episode, Episode) and episode.memory_id in stated_in and episode.seq < seq:
            new = _reword(scope, episode, stated_in[episode.memory_id], None if statement else value, whole, relations)
            reworded[episode.id] = _version(scope, seq, episode, new)
    return corrected, reworded


def _read_correction(scope: str, fact: Assertion, text: str, relations: Relations) -> tuple[str, Claim | None]:
    """The new value, and the new claim if more than the value changes.

    The text is the fact as it is shown, or a statement, or else the bare value.
    """
    old = fact.claim
    as_shown = rf".*\b{re.escape(old.relation)}: (.+?)( \(said [^()]*\)| \[superseded[^\]]*\])?"
    if shown := re.fullmatch(as_shown, text):
        return shown[1], None
    spoken = episode_row(scope, fact.seq, fact.origin, 0, statement_of(fact.origin, text))
    claims = [row.claim for row in facts_of(scope, [spoken], [], relations)]
    if not claims:
        return text, None
    new = min(claims, key=lambda claim: (claim.relation != old.relation, claim.tense == "past", not claim.affirmed))
    if new.relation != old.relation:
        return new.value, new
    new = replace(new, subject=old.subject, value=new.value or old.value)
    return new.value, None if new.affirmed and new.tense == "present" else new


def _reword(scope: str, episode: Episode, old: Claim, value: str | None, whole: str, relations: Relations) -> Statement:
    """Puts `value` in the sentences that made the claim, or `whole` in their place. The others stay as they are."""
    old_value = re.compile(rf"(?<!\w){re.escape(old.value)}(?!\w)", re.IGNORECASE)
    said = [sentence.said for sentence in episode.sentences]
    borrowed = episode.borrowed
    claiming = {
        fact.claim.sentence
        for fact in facts_of(scope, [episode], [], relations)
        if (fact.claim.subject, fact.claim.relation, fact.claim.value) == (old.subject, old.relation, old.value)
    } or {at for at, sentence in enumerate(said) if old.value and old_value.search(sentence)}
    if not claiming and borrowed and old_value.search(borrowed.text):  # "Do you live in Lisbon?" "Yes."
        claiming, borrowed = {0}, None
    for at in claiming:
        changed, count = old_value.subn(lambda _: value or "", said[at])
        said[at] = changed if value and old.value and count else f"{whole} "
    text = "".join(said) if claiming else f"{episode.said} {whole}"
    return replace(statement_of(episode.origin, text), borrowed=borrowed)


def _bury(draft: Draft, seq: int, anchors: set[str], store: UserMemory) -> Tombstone:
    """An episode that only borrowed from what is erased lives on, without the borrowed words."""
    for row in store.anchored(draft.scope, anchors):
        if isinstance(row, Episode) and row.seq < seq and anchors.isdisjoint(row.own_anchors):
            new = _version(draft.scope, seq, row, statement_of(row.origin, row.said))
            # Under its old id, a paused writer's first version would replace it.
            draft.add(replace(new, id=digest(new.id, seq)) if new.id == row.id else new)
    draft.tombstone = Tombstone(seq, frozenset(anchors))
    return draft.tombstone


def _version(scope: str, seq: int, old: Episode, statement: Statement) -> Episode:
    new = episode_row(scope, seq, old.origin, old.part, statement)
    return replace(new, memory_id=old.memory_id, thread=old.thread, turn=old.turn)
