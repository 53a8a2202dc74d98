"""The events that take from memory: corrections and erasures. Each is committed alone, with one tombstone."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memstream.backends.ports import UserMemory
from memstream.events import EraseEvent, UpdateEvent
from memstream.rows import Assertion, Episode, Head, Tombstone, anchor
from memstream.scene.relations import Relations
from memstream.write.compose import episode_row, fact_row, facts_of
from memstream.write.draft import Draft
from memstream.write.restate import Statement, as_said, restate_whole


def erase(draft: Draft, seq: int, event: EraseEvent, store: UserMemory) -> None:
    if event.target == "everything":
        draft.tombstone, draft.head = Tombstone(seq, None), Head()
        return
    tombstone = _bury(draft, seq, {anchor(event.target, item) for item in event.ids}, store)
    if draft.head.speakers:
        rows = [*store.scan(draft.scope, "episode"), *draft.rows.values()]
        left = {
            row.origin.name for row in rows if isinstance(row, Episode) and not tombstone.covers(row.seq, row.anchors)
        }
        draft.head = replace(draft.head, speakers=tuple(name for name in draft.head.speakers if name in left))


def update(draft: Draft, seq: int, event: UpdateEvent, store: UserMemory, relations: Relations) -> None:
    target = anchor("memory", event.memory_id)
    rows = [
        row
        for row in store.anchored(draft.scope, [target])
        if isinstance(row, Episode | Assertion) and row.memory_id == event.memory_id
    ]
    earlier = sorted((row for row in rows if row.seq < seq), key=lambda row: (row.origin.said_at, row.seq))
    if not earlier:
        if not rows:  # Else a commit that was cut short has done all but write the head.
            draft.refuse(seq, "erased", "the memory was gone before the update reached it")
        return
    latest, buried = earlier[-1], {target}
    text = event.text.strip().removeprefix(f"{latest.origin.speaker}: ")
    if isinstance(latest, Episode):
        episode = _version(draft, seq, latest, restate_whole(latest.origin, as_said(text, latest)))
        draft.add(episode, *facts_of(draft.scope, [episode], [], relations))
    else:
        facts = [row for row in earlier if isinstance(row, Assertion)]
        buried |= _correct_fact(draft, seq, facts, text, store, relations)
    _bury(draft, seq, buried, store)


def _correct_fact(
    draft: Draft, seq: int, facts: Sequence[Assertion], text: str, store: UserMemory, relations: Relations
) -> set[str]:
    """The text is a statement, or else the bare value. The episodes that stated the old value get the new one.

    Returns the anchors of the episodes' old versions.
    """
    latest = facts[-1]
    spoken = episode_row(draft.scope, seq, latest.origin, 0, restate_whole(latest.origin, text))
    claims = [fact.claim for fact in facts_of(draft.scope, [spoken], [], relations) if fact.claim.value]
    claims.sort(key=lambda claim: (claim.relation != latest.claim.relation, claim.tense == "past", not claim.affirmed))
    shown = re.fullmatch(
        rf".*\b{re.escape(latest.claim.relation)}: (.+?)( \(since [^()]*\)| \[superseded[^\]]*\])?", text
    )
    stated = claims[0] if claims and not shown else None
    value = stated.value if stated else shown[1] if shown else text
    is_denial = stated is not None and not stated.affirmed
    for fact in facts:
        claim = replace(fact.claim, value=value, affirmed=fact.claim.affirmed and not is_denial)
        row = fact_row(draft.scope, seq, fact.origin, fact.index, claim, fact.episode_id, fact.leans_on)
        draft.add(replace(row, memory_id=fact.memory_id))

    old_value = re.compile(rf"(?<!\w){re.escape(latest.claim.value)}(?!\w)", re.IGNORECASE)
    stated_in = {fact.episode_id for fact in facts}
    buried = set()
    for episode in store.anchored(draft.scope, [anchor("memory", memory_id) for memory_id in stated_in]):
        if isinstance(episode, Episode) and episode.memory_id in stated_in and episode.seq < seq and latest.claim.value:
            said = text if is_denial else old_value.sub(lambda _: value, episode.said)
            draft.add(
                _version(draft, seq, episode, replace(restate_whole(episode.origin, said), borrowed=episode.borrowed))
            )
            buried.add(anchor("row", episode.id))
    return buried


def _bury(draft: Draft, seq: int, anchors: set[str], store: UserMemory) -> Tombstone:
    """An episode that only borrowed from what is erased lives on, without the borrowed words."""
    for row in store.anchored(draft.scope, anchors):
        if isinstance(row, Episode) and row.seq < seq and anchors.isdisjoint(row.own_anchors):
            draft.add(_version(draft, seq, row, Statement(row.sentences, row.names, row.periods)))
    draft.tombstone = Tombstone(seq, frozenset(anchors))
    return draft.tombstone


def _version(draft: Draft, seq: int, old: Episode, statement: Statement) -> Episode:
    new = episode_row(draft.scope, seq, old.origin, old.part, statement)
    return replace(new, memory_id=old.memory_id, thread=old.thread, turn=old.turn)
