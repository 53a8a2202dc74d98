"""Decides whether a noun phrase can be a relation's value, and gives it in its clean form."""

import re

from memstream.language.lexicon import table
from memstream.language.tagging import Token, endings
from memstream.language.tokens import fold
from memstream.scene.relations import Relation, Relations
from memstream.write.extract.phrases import Words, bare, spelling

_MAX_WORDS = 6
_MAX_THING_WORDS = 3
_MAX_CHARS = 80
_MAX_FIGURE_CHARS = 3
_MAX_AGE = 115
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_NEVER_NAME = frozenset({"closed", "time", "weekdays", "not_name", "mark"})
_POINTS = frozenset({"pronoun", "possessive", "wh", "genitive"})


def value_of(words: Words, relation: Relation, *, caseless: bool, listed: bool = False) -> str | None:
    """`caseless` says that the speaker uses no capitals, and `listed` that only a well-known value will do."""
    core = bare(words)
    if not core or len(core) > _MAX_WORDS or core[-1].end - core[0].start > _MAX_CHARS:
        return None
    found: Words | None
    if listed or relation.kind == "listed":
        found = (
            None
            if any("judgement" in it.tags and it.word != "high" for it in words[:-1]) and relation.kind == "thing"
            else _listed(core, relation)
        )
    elif relation.kind in ("name", "make"):
        found = _name(words, relation, caseless=caseless)
    elif relation.kind == "thing":
        found = _thing(words, relation)
    else:
        found = core if _fits(core, relation) else None
    if found and relation.kind == "any" and words[0].text == "The" and words[0].start and _is_title(found):
        found = words
    return spelling(found) if found else None


def leading_name(words: Words, *, caseless: bool = False) -> Words:
    """The proper name that the words start with. Without capitals to go by, it is one that no dictionary has."""
    if not words or words[0].tags & _NEVER_NAME or "number" in words[0].tags:
        return ()
    if "quoted" in words[0].tags:
        return words[:1]
    if words[0].is_capitalised:
        end = 1
        while end < len(words) and _extends_name(words, end):
            end += 1
        return (
            ()
            if end == 1 and words[0].tags & {"month"} and words[0].word not in ("april", "may", "june")
            else words[:end]
        )
    if len(words) > 3 or any(token.tags & (_NEVER_NAME | {"month", "unit", "compound"}) for token in words):
        return ()
    if "unknown" in words[-1].tags and (caseless or all("unknown" in it.tags or it.word == "new" for it in words)):
        return words
    if not caseless:
        return ()
    if words[0].tags & {"unknown", "given"} or "place" in words[-1].tags or words[0].word == "new":
        return words
    only = words[0]
    is_plain = len(words) == 1 and "NOUN" in only.tags and not only.tags & {"judgement", "vague"}
    return words if is_plain and not only.word.endswith(endings("abstract")) else ()


def is_nationality(words: Words, relations: Relations) -> bool:
    """ "Italian" has a name's capital, and is none."""
    return len(words) == 1 and ("people" in words[0].tags or words[0].word in relations.get("language").values)


def is_specific(words: Words) -> bool:
    """Whether the words are a number, a code or a name, which an opinion never is."""
    core = bare(words)
    if not core or core[0].word == "one":
        return False
    first = core[1] if len(core) == 2 and "indoors" in core[0].tags and core[1].word[0].isdigit() else core[0]
    return bool(first.tags & {"number", "quoted"}) or any(map(str.isdigit, first.word)) or _is_title(core)


def _is_title(core: Words) -> bool:
    is_plain = core[0].tags.isdisjoint(("closed", "judgement")) or len(core) > 1
    return is_plain and core[0].is_capitalised and (core[-1].is_capitalised or "number" in core[-1].tags)


def _name(words: Words, relation: Relation, *, caseless: bool) -> Words | None:
    if relation.name == "location" and len(words) > 1 and "quarter" in words[0].tags and not words[0].is_capitalised:
        words = words[1:]
    core = bare(words)
    has_article = len(core) < len(words)
    if relation.kind == "make":
        # "I drive Mia to school" has no article.
        name = leading_name(core) if words[0].word in ("a", "an") else ()
        return name or _listed(core, relation)
    if (
        not core[0].is_capitalised
        and (relation.many and not relation.kin)
        and not (caseless and "unknown" in core[0].tags)
    ):
        return None
    name = leading_name(core, caseless=caseless and not has_article)
    # "a Berlin suburb" and "my Flask app" are not Berlin and Flask.
    is_cut = len(name) < len(core) and (has_article or not _is_aside(core[len(name)]))
    return None if is_cut or (has_article and words[0].word != "the") else name


def _extends_name(words: Words, at: int) -> bool:
    token = words[at]
    if token.word in (".", "&") or "name_link" in token.tags:
        is_joint = token.word != "." or "title" in words[at - 1].tags
        return is_joint and at + 1 < len(words) and words[at + 1].is_capitalised and words[at + 1].word != "i"
    if "number" in token.tags:
        return token.word[0].isdigit()
    return token.is_capitalised and token.tags.isdisjoint(("closed", "time"))


def _is_aside(token: Token) -> bool:
    if token.word in ("effective", "right", "full", "part"):
        return True
    return ("NOUN" not in token.tags and token.tags.isdisjoint(("unknown", "genitive", "compound"))) or token.is_gerund


def _listed(core: Words, relation: Relation) -> Words | None:
    if any(token.tags & {"closed", "unreal_modifier"} for token in core):
        return None
    said = [fold(token.word) for token in core]
    if relation.kind in ("name", "make"):
        is_whole = all(token.is_capitalised or token.tags & {"number", "unknown"} for token in core[1:])
        if len(core) > 1 and said[0] not in relation.values and core[0].tags & {"ADJ", "number"}:
            return _listed(core[1:], relation)
        return core if " ".join(said) in relation.values or (said[0] in relation.values and is_whole) else None
    if relation.name == "occupation" and said[-1].endswith(endings("trade")) and not core[-1].is_capitalised:
        return core
    if not {said[-1], said[-1].removesuffix("s"), " ".join(said[-2:]).removesuffix("s")} & relation.values:
        return None
    return core[-1:] if relation.name == "language" else core


def _thing(words: Words, relation: Relation) -> Words | None:
    core = bare(words)
    if not relation.many and len(core) <= _MAX_THING_WORDS and (known := _listed(core, relation)):
        return known
    # "Option B" is a choice at hand.
    if len(core) > 1 and "not_name" in core[0].tags and (len(core[1].word) == 1 or "number" in core[1].tags):
        return None
    if len(core) > _MAX_THING_WORDS + (not relation.many) or any(it.tags & {"closed", "vague"} for it in core):
        return None
    if relation.many and words[0].tags & _POINTS and words[0].word != "both" and relation.name != "owns":
        return None
    if relation.many and ("light" in core[0].tags or "particle" in core[-1].tags):
        return None
    if words[0].word in ("a", "an") and relation.name in ("likes", "dislikes"):
        return None
    # "I love the colors" is about something at hand, and no lasting taste.
    if words[0].word == "the" and relation.name != "owns" and not core[0].is_capitalised:
        return None
    head = core[-1]
    # "My job is a grind" names no trade.
    if not relation.many and relation.values and not (_listed(core, relation) or head.word.endswith(endings("agent"))):
        return None
    is_noun = head.tags & {"NOUN", "unknown", "compound", "quoted"} or head.is_gerund or head.is_capitalised
    if relation.name == "allergy" and head.tags & {"event", "chore"}:
        return None
    return core if is_noun and head.tags.isdisjoint(("judgement", "unit")) else None


def _fits(core: Words, relation: Relation) -> bool:
    head = core[-1]
    if relation.kind == "age":
        is_plausible = len(head.word) <= _MAX_FIGURE_CHARS and head.word.isdecimal() and 0 < int(head.word) <= _MAX_AGE
        is_spelt = head.word != "one" and set(head.word.split("-")) <= set(table("grammar")["open"]["number"].split())
        return len(core) == 1 and (is_plausible or is_spelt)
    if relation.kind == "number":
        is_bare_figure = len(core) == 1 and len(core[0].word) <= _MAX_FIGURE_CHARS
        has_street = any(token.word.isalpha() for token in core)
        return any(map(str.isdigit, core[0].word)) and not is_bare_figure and (has_street or not relation.verbs)
    if relation.kind == "email":
        return _EMAIL.fullmatch(spelling(core)) is not None
    if relation.kind == "date":
        return False
    if not _is_title(core) and any("closed" in token.tags and token.word != "a" for token in core[1:-1]):
        return False
    if len(core) > 2 and "judgement" in head.tags and not head.is_capitalised:  # "20 minutes late"
        return False
    if is_specific(core) or (relation.name.endswith("size") and "size" in head.tags):
        return True
    if any(token.tags & {"closed", "vague"} for token in core) or (core[0].is_gerund and len(core) > 1):
        return False
    is_noun = head.tags & {"NOUN", "unknown", "compound", "number"} or head.is_capitalised
    is_participle = head.is_past or ("unknown" in head.tags and head.text.endswith("ed"))
    return bool(is_noun) and not is_participle and "judgement" not in head.tags and len(core) <= _MAX_THING_WORDS
