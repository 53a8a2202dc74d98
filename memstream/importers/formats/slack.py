"""A Slack workspace export: `users.json`, and a file for each channel and day."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memstream.errors import InvalidInputError
from memstream.importers.decoding import Text, decode
from memstream.importers.files import File
from memstream.importers.formats.conversations import fields_of, word_of
from memstream.importers.json_stream import Entry, read_entries
from memstream.importers.reading import NO_TEXT, Item, Note, Problem, Reading, Record, Skip
from memstream.importers.spelling import tidy

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json", re.IGNORECASE)
_USERS = ("users.json", "org_users.json")
_CHANNELS = ("channels.json", "groups.json")
_SPOKEN = ("", "threadbroadcast", "replybroadcast", "fileshare", "memessage")
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_ENTITY = re.compile("&(?:amp|lt|gt);")


@dataclass(frozen=True, slots=True)
class _Member:
    name: str
    handles: tuple[str, ...]
    is_bot: bool


def day_files(files: list[File]) -> list[File]:
    """Empty unless the files are a Slack export."""
    if not any(file.path.name.lower() in _USERS + _CHANNELS for file in files):
        return []
    return [file for file in files if _DAY.fullmatch(file.path.name)]


class Workspace:
    def __init__(self, files: list[File]) -> None:
        self._files = files
        self._has_names = False
        self._members: dict[str, _Member] = {}
        self._channels: dict[str, str] = {}

    def read(self, text: Text, reading: Reading) -> Iterator[Item]:
        options = reading.options
        channel = tidy(text.file.path.parent.name) or options.session_id
        if not self._has_names:
            self._members, self._channels = self._read_members(), self._read_channels()
            self._has_names = True
        if not self._members:
            yield Note("without users.json, some people go by their Slack ids; import the whole export for their names")
        for entry in read_entries(text):
            if isinstance(entry, Problem):
                yield entry
            elif isinstance(entry, Entry):
                try:
                    item = self._message(entry, reading)
                except InvalidInputError as error:
                    yield Problem(entry.place, str(error))
                    continue
                if isinstance(item, Record):
                    item.session_id, item.agent_id = channel, options.agent_id
                yield item

    def _message(self, entry: Entry, reading: Reading) -> Record | Skip:
        fields = fields_of(entry.value)
        if not isinstance(ts := fields.get("ts"), str | int | float):
            raise InvalidInputError("expected a Slack message with `ts`")
        subtype, user = word_of(fields.get("subtype")), fields.get("user")
        member = self._members.get(user) if isinstance(user, str) else None
        # A person's message that an app has posted for them has a `bot_id` too.
        if subtype == "botmessage" or user == "USLACKBOT" or (member.is_bot if member else fields.get("botid")):
            return Skip("from a bot")
        if subtype not in _SPOKEN or word_of(fields.get("type")) not in ("", "message"):
            return Skip("joins, topic changes and other events")
        text = fields.get("text")
        if not isinstance(text, str) or not (text := tidy(self._plain(text))):
            return Skip("only attachments") if fields.get("files") or fields.get("attachments") else NO_TEXT
        if not isinstance(user, str) or not (user := user.strip()):
            raise InvalidInputError("the message has no `user`")
        member = member or _member(user, {"profile": fields.get("userprofile")})
        said_at = reading.calendar.read(ts, entry.place)
        # Channels get renamed, and a day's file alone does not name its channel.
        own_id = f"{user}-{said_at.timestamp():.6f}"
        return Record(entry.place, own_id, "user", text, said_at, member.name, handles=member.handles)

    def _plain(self, text: str) -> str:
        return _ENTITY.sub(lambda found: html.unescape(found[0]), _MARKUP.sub(self._resolved, text))

    def _resolved(self, found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        sign, name = target[:1], target[1:]
        if sign == "@":
            return f"@{member.name if (member := self._members.get(name)) else label or name}"
        if sign == "#":
            return f"#{label or self._channels.get(name, name)}"
        if sign == "!":
            return label or f"@{name.partition('^')[0]}"
        if not label or target.endswith(label):
            return label or target.removeprefix("mailto:")
        return f"{label} ({target})"

    def _read_members(self) -> dict[str, _Member]:
        members = {user: _member(user, fields) for user, fields in self._listed(_USERS)}
        bearers = Counter(member.name for member in members.values())
        # Memory knows speakers by name, so two of one name would be one person.
        return {
            user: _Member(f"{member.name} ({member.handles[-1]})", member.handles, member.is_bot)
            if bearers[member.name] > 1
            else member
            for user, member in members.items()
        }

    def _read_channels(self) -> dict[str, str]:
        return {channel: str(fields.get("name")) for channel, fields in self._listed(_CHANNELS)}

    def _listed(self, names: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
        for file in self._files:
            if file.path.name.lower() not in names:
                continue
            try:
                for entry in read_entries(decode(file)):
                    if isinstance(entry, Entry) and (fields := fields_of(entry.value)).get("id"):
                        yield str(fields["id"]), fields
            except InvalidInputError as error:
                raise type(error)(f"its names are in {file.path.name}: {error}") from None


def _member(user: str, fields: dict[str, Any]) -> _Member:
    profile = fields_of(fields.get("profile"))
    given = profile.get("realname"), fields.get("realname"), profile.get("displayname"), fields.get("name")
    names = [name for value in (*given, profile.get("name")) if isinstance(value, str) and (name := tidy(value))]
    first, *others = dict.fromkeys(names or [user])
    return _Member(first, (user, *others), fields.get("isbot") is True)
