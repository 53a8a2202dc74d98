"""Filters, and their reduction to tags and a time range, which is all that a store has to support."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from memstream.errors import InvalidInputError
from memstream.language.tokens import fold
from memstream.records import Kind
from memstream.validation import Id, Metadata, Moment, explain, listed, localise


def _scalars(metadata: dict[str, Any]) -> dict[str, Any]:
    if any(isinstance(value, list | dict) for value in metadata.values()):
        raise ValueError("filters compare scalars only: strings, numbers, booleans and null")
    return metadata


_Ids = Annotated[tuple[Id, ...], Field(max_length=256), BeforeValidator(listed)]


class Filters(BaseModel):
    """Narrows a query. Fields are ANDed; a list matches any of its values, so an empty list matches nothing.

    `since` and `until` bound when a thing was said, as [since, until).
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    kinds: Annotated[tuple[Kind, ...], Field(max_length=16), BeforeValidator(listed)] | None = None
    session_ids: _Ids | None = None
    agent_ids: _Ids | None = None
    persons: _Ids | None = None
    entities: _Ids | None = None
    since: Moment | None = None
    until: Moment | None = None
    metadata: Annotated[Metadata, Field(max_length=64), AfterValidator(_scalars)] | None = None

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInputError(f"invalid filter: {explain(error)}") from None


@dataclass(frozen=True, slots=True)
class Selection:
    """Rows with a tag from each group, said in [since, until) seconds."""

    groups: tuple[frozenset[str], ...] = ()
    since: float | None = None
    until: float | None = None

    @property
    def kinds(self) -> set[str] | None:
        named = {tag.removeprefix("kind:") for group in self.groups for tag in group if tag.startswith("kind:")}
        return named or None

    def admits(self, tags: Collection[str], said_at: float) -> bool:
        return (
            (self.since is None or said_at >= self.since)
            and (self.until is None or said_at < self.until)
            and not any(group.isdisjoint(tags) for group in self.groups)
        )


def selection_of(filters: Filters | None, timezone: str | None = None) -> Selection:
    if filters is None:
        return Selection()
    lists = {"kind": filters.kinds, "session": filters.session_ids, "agent": filters.agent_ids}
    groups = [{f"{name}:{value}" for value in values} for name, values in lists.items() if values is not None]
    if filters.persons is not None:
        groups.append(name_tags("speaker", filters.persons) | name_tags("name", filters.persons))
    if filters.entities is not None:
        groups.append(name_tags("name", filters.entities))
    groups += [{tag} for tag in metadata_tags(filters.metadata or {})]
    since, until = (
        localise(moment, None if moment.tzinfo else timezone).timestamp() if moment else None
        for moment in (filters.since, filters.until)
    )
    return Selection(tuple(map(frozenset, groups)), since, until)


def name_tags(role: str, names: Iterable[str]) -> set[str]:
    return {f"{role}:{fold(name)}" for name in names}


def metadata_tags(metadata: Mapping[str, Any]) -> set[str]:
    """One tag for each scalar. 1 equals 1.0, as in JSON, but neither equals true or "1"."""
    return {
        "metadata:" + json.dumps([key, int(value) if isinstance(value, float) and value.is_integer() else value])
        for key, value in metadata.items()
        if not isinstance(value, list | dict)
    }
