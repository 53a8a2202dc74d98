"""What the person says about an import, where the files do not."""

from typing import Literal

from pydantic import BaseModel

from memstream.validation import Id, Zone

FormatName = Literal["chatgpt", "claude", "messages", "slack", "whatsapp", "csv"]
FieldName = Literal["text", "reply", "role", "name", "time", "date", "id", "session", "agent"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class Options(BaseModel):
    """The flags of `memstream import`. `max_chars` is the longest message that the store takes."""

    user_id: Id | None = None
    user_column: Id | None = None
    per_speaker: bool = False
    me: tuple[Id, ...] = ()
    assistants: tuple[Id, ...] = ()
    only: tuple[Id, ...] = ()
    session_id: Id | None = None
    agent_id: Id | None = None
    timezone: Zone | None = None
    format: FormatName | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    columns: dict[FieldName, str] = {}
    skip_bad: bool = False
    max_chars: int = 100_000
