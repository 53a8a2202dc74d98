"""Finds a message's fields among a table's columns or an object's keys, by their usual names."""

from collections.abc import Sequence
from functools import lru_cache

from memstream.importers.options import Options
from memstream.importers.spelling import key_of

Layout = dict[str, int]

# For each field, the likeliest name first.
_NAMES = {
    "text": "content text message messagetext messagecontent messagebody body msg utterance value parts "
    "nachricht inhalt mensaje mensagem texto texte messaggio testo bericht",
    "role": "role messagerole senderrole authorrole speakerrole sendertype authortype speakertype usertype "
    "rolle rol papel ruolo",
    "name": "name sendername authorname speakername displayname fullname speaker sender author from sentby username "
    "who person participant absender remitente remetente autor auteur expediteur nombre nome nom",
    "time": "timestamp createdat datetime sentat createtime created createdtime createdon creationtime messagetime "
    "messagetimestamp sent senttime saidat ts time dateandtime timestamputc timeutc createdutc timestampms when "
    "zeitstempel uhrzeit zeit horodatage heure hora",
    "date": "date messagedate datesent sentdate createddate datecreated day datum fecha",
    "id": "messageid msgid id uuid",
    "session": "sessionid conversationid chatid threadid dialogueid dialogid convid session conversation thread "
    "channel chat",
    "agent": "agentid botid",
    "account": "userid customerid accountid user",
}
# One row for a whole exchange.
_ASKED = "usermessage userinput userquery userprompt usertext prompt question query input human user"
_REPLIED = "assistantmessage assistantresponse assistantreply botmessage botresponse botreply airesponse response "
_REPLIED += "answer reply completion output assistant bot"

ROLES = {
    **dict.fromkeys(("user", "human", "customer", "client", "visitor", "prompter", "you", "me"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "claude", "gemini", "bard", "bing", "copilot"), "assistant"),
    **dict.fromkeys(("ai", "bot", "chatbot", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "observation", "functioncall", "toolcall", "toolresult", "ipython"), "tool"),
    **{role: role for role in ("system", "developer", "function")},
}


def chosen_by(options: Options) -> tuple[tuple[str, str], ...]:
    """The fields that flags name. An empty name means that the field is not to be read."""
    return (*options.columns.items(), *([("user", options.user_column)] if options.user_column else []))


@lru_cache(maxsize=256)
def layout_of(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Layout:
    """The position of each field that is there. Callers share the result, and must not change it."""
    keys = [key_of(name) for name in names]
    layout = {field: at for field, name in chosen if (at := _position(name, names)) is not None}
    settled = {field for field, _ in chosen}

    def find(field: str, usual: str) -> None:
        free = [at for key in usual.split() for at, own in enumerate(keys) if own == key and at not in layout.values()]
        if free and field not in settled and field not in layout:
            layout[field] = free[0]

    find("text", _NAMES["text"])
    find("role", _NAMES["role"])
    if "role" not in layout:
        # Beside a `message`, only a few names surely hold the other side's words.
        find("reply", "response reply botresponse assistantresponse" if "text" in layout else _REPLIED)
        if "reply" in layout:
            find("text", _ASKED)
    for field in ("name", "time", "date", "id", "session", "agent"):
        find(field, _NAMES[field])
    if "role" not in layout and "reply" not in layout:
        find("name", "user")
    if "user" not in settled:
        find("account", _NAMES["account"])
    return layout


def _position(name: str, names: Sequence[str]) -> int | None:
    """By its exact name, in any spelling, or by its number."""
    if not name:
        return None
    for spelt in (str.strip, key_of):
        if spelt(name) and spelt(name) in (spellings := [spelt(own) for own in names]):
            return spellings.index(spelt(name))
    return int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(names) else None
