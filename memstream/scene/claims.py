"""What one clause asserts. It is part of the stored format."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

USER = "user"

Mood = Literal["stated", "reported", "planned", "asked"]
Tense = Literal["present", "past"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A subject, a canonical relation and a value. Only a `stated` claim reaches a slot.

    `subject` is `USER` for an unnamed speaker, else a name as it was said ("Lucas", "Lucas Almeida"), a person or
    thing of someone's ("user's brother", "Ada's dog"), or a thing without its article ("launch"). The fold joins
    those that mean one subject, as it does "user's sister" and "Mia" once (user, sister, Mia) is claimed.

    | Said                                   | `affirmed` | `tense` | The value                               |
    |----------------------------------------|------------|---------|-----------------------------------------|
    | I live in X; I moved to X              | true       | present | holds from `valid_from` on              |
    | I used to live in X; I moved from X    | true       | past    | held once, and had ended by then        |
    | I no longer live in X; I sold the X    | false      | past    | ends then                               |
    | I don't live in X; it is Y, not X      | false      | present | ends then if it held, and else never did |

    An empty value in a denial stands for whatever holds: "I quit my job". `valid_from` is when the change took
    place, if the clause says so, and never after the message was said; else the message's own time counts.
    `sentence` is the index of the sentence that states it. `leans_on` is the index in the window of an earlier turn
    that gave the claim its subject, relation or value.
    """

    subject: str
    relation: str
    value: str
    affirmed: bool = True
    mood: Mood = "stated"
    tense: Tense = "present"
    valid_from: datetime | None = None
    sentence: int = 0
    leans_on: int | None = None
