"""Decides whose memory each message becomes, and as whose words."""

from collections import Counter
from collections.abc import Iterator

from memstream.errors import InvalidInputError
from memstream.importers.options import Options
from memstream.importers.reading import Problem, Record, Skip
from memstream.importers.spelling import person_of, quoted

_COUNTED_SPEAKERS = 1_000
_NAMED_SPEAKERS = 8


class Ownership:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._me, self._assistants, self._only = (
            set(map(person_of, names)) for names in (options.me, options.assistants, options.only)
        )
        self._flagged = self._me | self._assistants | self._only
        self._met: set[str] = set()
        self._account: tuple[str, str] | None = None
        self._has_user_spoken = False
        self.speakers: Counter[str] = Counter()

    def assign(self, record: Record) -> Record | Skip | Problem:
        options, name = self._options, record.name
        aliases = {person_of(alias) for alias in (name, *record.handles) if alias}
        self._met |= aliases & self._flagged
        if name and (name in self.speakers or len(self.speakers) < _COUNTED_SPEAKERS):
            self.speakers[name] += 1
        if self._only and not aliases & self._only:
            return Skip("from a speaker that --only leaves out")
        if aliases & self._assistants:
            record.role = "assistant"
        if options.per_speaker:
            if name is None or record.role == "assistant":
                return Skip("not from a named person, so --per-speaker has no user for it")
            record.user_id = (*record.handles, name)[0]
            return record
        self._refuse_mixing(record)
        record.user_id = record.user_id or options.user_id
        if record.user_id is None and options.user_column:
            return Problem(record.place, f"{options.user_column} names no user; --user would take such messages")
        # The store takes for "I" the speaker who has the user's id as a name, or else the one without a name.
        is_namesake = name is not None and person_of(record.user_id or "") in _forms(name)
        if aliases & self._me and not is_namesake:
            record.name = None
        self._has_user_spoken |= record.role == "user" and (is_namesake or record.name is None)
        return record

    def require_flagged_speakers(self) -> None:
        options = self._options
        for flag, names in (("--me", options.me), ("--assistant", options.assistants), ("--only", options.only)):
            for name in names:
                if person_of(name) not in self._met:
                    found = f"The speakers are {listed(self.speakers)}" if self.speakers else "No speaker has a name"
                    raise InvalidInputError(f"{flag}: no message is from {quoted(name)}. {found}")

    def remarks(self) -> Iterator[str]:
        options = self._options
        if len(self.speakers) > 1 and options.user_id and not (self._has_user_spoken or options.only):
            yield (
                f'no speaker is known to be {options.user_id}, so "I" in a question means none of them. '
                "--me NAME says who it is; messages that are stored without it have to be forgotten first"
            )

    def _refuse_mixing(self, record: Record) -> None:
        """A platform's log would give one user the memories of all. Named speakers are a group chat, and may."""
        if record.account is None or record.name or record.role != "user":
            return
        self._account = first = self._account or record.account
        if first[1] != record.account[1]:
            column = record.account[0]
            raise InvalidInputError(
                f"{record.place}: {column} names more than one user. Pass --user-column {_word(column)} to give each "
                f"their own memory, or --column name={_word(column)} to keep them as the speakers of one chat"
            )


def listed(counts: Counter[str]) -> str:
    names = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(_NAMED_SPEAKERS))
    return names + (", and more" if len(counts) > _NAMED_SPEAKERS else "")


def _forms(name: str) -> list[str]:
    return [person_of(name), *person_of(name).split()[:1]]


def _word(column: str) -> str:
    return quoted(column) if " " in column else column
