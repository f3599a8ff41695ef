"""What a text says: its clauses' terms, each with its role, and whether it is asserted or denied."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from sidecar.curate.pairs import grammar
from sidecar.curate.pairs.clauses import Span, is_past, spans_of, verb_place
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import keys_in, scopes_of
from sidecar.curate.pairs.words import Form, Word, words_of

MAX_CHARS = 1200
"""No more of a text is read."""
_PHRASE_ENDS = (Tag.PREPOSITION, Tag.CONDITION, Tag.UNLESS, Tag.COMMA, Tag.COLON, Tag.BE, Tag.MODAL, Tag.WE)
_LIMITING = ("for", "during", "inside", "within", "across")
_PLACING = ("in", "on", "at", "under")


class Role(Enum):
    SUBJECT = auto()
    VERB = auto()
    OBJECT = auto()
    PLACE = auto()
    """After "in" or "on" and an object, where it may be a value or may limit the statement."""
    LIMIT = auto()
    """After "for", "when" or the like."""


class Term(Struct, eq=False):
    key: str
    form: Form
    families: frozenset[str]
    role: Role
    is_denied: bool
    is_displaced: bool
    """Named as what something else is used instead of."""
    before: str
    after: str
    """The keys of the terms that touch it, or else nothing."""
    preposition: str

    @property
    def weight(self) -> float:
        """A Chinese word is about two characters."""
        return 0.5 if len(self.key) == 1 and not self.key.isascii() else 1.0

    @property
    def is_value(self) -> bool:
        return self.form is not Form.PLAIN or bool(self.families)


class Clause(Struct, frozen=True, eq=False):
    terms: list[Term]
    tags: frozenset[Tag]
    is_aside: bool
    is_denied: bool
    is_event: bool
    is_order: bool
    is_sharing: bool
    """Its verb takes one thing without ruling out another."""
    is_passive: bool


class Reading(Struct, frozen=True):
    clauses: list[Clause]
    terms: list[Term]
    keys: frozenset[str]
    asserted: frozenset[str]
    tags: frozenset[Tag]
    opening: list[str]
    """The keys of its first sentence, less any reason, in their order."""
    opening_denies: bool

    @property
    def topic(self) -> list[Term]:
        """Its terms, without those of a closing "Source: …" or the like."""
        clauses = self.clauses.copy()
        while len(clauses) > 1 and clauses[-1].terms[0].key in keys_in(grammar.CITING):
            clauses.pop()
        return [term for clause in clauses for term in clause.terms]


@lru_cache(maxsize=512)
def read(text: str) -> Reading:
    words = words_of(text)
    clauses = [clause for span in spans_of(words) if (clause := _clause(span)).terms]
    terms = [term for clause in clauses for term in clause.terms]
    main = [term for clause in clauses if not clause.is_aside for term in clause.terms]
    denied = {term.key for term in main if term.is_denied}
    asserted = {term.key for term in main if not term.is_denied}
    # "Never use Redis, because Redis loses jobs" does not assert Redis.
    asserted |= {term.key for term in terms if not term.is_denied} - denied
    keys = frozenset(term.key for term in terms)
    return Reading(
        clauses, terms, keys, frozenset(asserted), frozenset(word.tag for word in words), *_opening(words)
    )


def weight_of(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)


def _opening(words: Sequence[Word]) -> tuple[list[str], bool]:
    keys: list[str] = []
    denials = 0
    for word in words:
        if word.tag in (Tag.STOP, Tag.BECAUSE) and len(keys) > 1:
            break
        keys += [word.key] if word.tag is Tag.CONTENT else []
        denials += word.denies or word.tag in (Tag.NOT, Tag.GONE)
    return keys, denials % 2 == 1


def _clause(span: Span) -> Clause:
    words = span.words
    verb = verb_place(words)
    _mark_labels(words)
    _mark_people(words)
    tags = {word.tag for word in words}
    displaced = set(_displaced(words, tags, verb or 0))
    is_denied = _is_denied(words, displaced)
    terms = []
    for place, (role, preposition) in enumerate(_roles(words, verb)):
        word = words[place]
        if word.tag is not Tag.CONTENT:
            continue
        before, after = (words[near].key if 0 <= near < len(words) else "" for near in (place - 1, place + 1))
        families = word.families
        if "language" in scopes_of(word.key) and role is Role.OBJECT and not after:
            families |= {"language"}
        is_out = place in displaced
        terms.append(
            Term(word.key, word.form, families, role, is_denied or is_out, is_out, before, after, preposition)
        )
    predicate = [word for word in words[verb or 0 :] if word.tag not in (Tag.WE, Tag.FILLER, Tag.NOW)][:3]
    if predicate[1:] and predicate[0].tag is Tag.COLON and predicate[1].text in grammar.DEEDS.split():
        predicate, verb = predicate[1:], 0  # "parser: fix …"
    sharing = keys_in(grammar.SHARING_VERBS)
    return Clause(
        terms,
        frozenset(tags),
        is_aside=span.is_aside or (words[0].tag is Tag.PRONOUN and not tags & {Tag.NOW, Tag.CHANGE}),
        is_denied=is_denied,
        is_event=verb is not None and bool(predicate) and _is_event(predicate[0], tags, opens=verb == 0),
        is_order=verb is not None and not any(term.role is Role.SUBJECT for term in terms),
        is_sharing=any(word.key in sharing or word.text in sharing for word in predicate[:2]),
        is_passive=any(word.text == "by" for word in words),
    )


def _is_event(verb: Word, tags: set[Tag], *, opens: bool) -> bool:
    if opens and verb.text in grammar.DEEDS.split():
        return True
    if tags & {Tag.CHANGE, Tag.REPLACE, Tag.PREFER, Tag.GONE, Tag.NOW}:
        return False
    return (
        verb.tag is Tag.WAS
        or (is_past(verb) and verb.tag is Tag.CONTENT and not verb.denies)
        or Tag.ONCE in tags
    )


def _is_denied(words: Sequence[Word], displaced: set[int]) -> bool:
    denials = 0
    for place, word in enumerate(words):
        if word.tag is Tag.CONDITION and denials:
            break
        if word.tag is Tag.UNLESS and denials:
            return False  # "Never merge without a review" asks for a review.
        stops = word.text == "stop" and place + 1 < len(words) and words[place + 1].text.endswith("ing")
        falls = word.tag is Tag.GONE and any(
            one.text == "to" and other.form is Form.NUMBER
            for one, other in zip(words[place:], words[place + 1 :], strict=False)
        )
        if stops:
            word.tag = Tag.GONE
        if word.denies or (word.tag in (Tag.NOT, Tag.GONE, Tag.FORMERLY) and not falls):
            denials += place + 1 not in displaced
    return denials % 2 == 1


def _displaced(words: Sequence[Word], tags: set[Tag], verb: int) -> Iterator[int]:
    """The places of the words that name what has given way."""
    has_target = any(word.text.split(" ")[-1] in ("to", "into") for word in words)
    for place, word in enumerate(words):
        following = words[place + 1].text if place + 1 < len(words) else ""
        if word.tag is Tag.REPLACE and following in ("by", "with"):
            yield from range(place)
        elif (
            word.tag in (Tag.INSTEAD, Tag.REPLACE)
            or (word.text.endswith("from") and tags & {Tag.CHANGE, Tag.GONE, Tag.NOW} and has_target)
            or (word.text in ("over", "than") and Tag.PREFER in tags)
            or (word.text == "to" and Tag.PREFER in tags and place > verb + 2)
            or (word.tag is Tag.GONE and any(one.text.startswith("in favo") for one in words[place:]))
            or (
                word.text == "not"
                and place > verb + 1
                and words[place - 1].tag is Tag.CONTENT
                and _is_thing(words[place - 1])
            )
        ):
            if word.text in ("over", "than"):
                word.tag = Tag.INSTEAD
            for ahead in range(place + 1, len(words)):
                if words[ahead].tag in (Tag.CHANGE, Tag.NOW) or (
                    words[ahead].tag in _PHRASE_ENDS and ahead > place + 1
                ):
                    break
                yield ahead


def _is_thing(word: Word) -> bool:
    return word.key not in keys_in(grammar.FORCES)


def _roles(words: Sequence[Word], verb: int | None) -> Iterator[tuple[Role, str]]:
    """For each word, with the preposition that governs it."""
    is_inverted = verb is not None and _is_inverted(words, verb)
    role, preposition = Role.OBJECT if is_inverted else Role.SUBJECT, ""
    has_object = False
    for place, word in enumerate(words):
        if place == verb:
            role, preposition = Role.SUBJECT if is_inverted else Role.OBJECT, ""
        if word.tag in (Tag.CONDITION, Tag.UNLESS, Tag.EXCEPT) or word.text in _LIMITING:
            role, preposition = Role.LIMIT, word.text
        elif word.tag is Tag.PREPOSITION:
            preposition = word.text
            if verb is not None and place < verb:
                role = Role.LIMIT
            elif role is not Role.LIMIT or preposition not in _PLACING:
                role = Role.PLACE if has_object and preposition in _PLACING else Role.OBJECT
        elif word.tag in (Tag.COMMA, Tag.COLON) and verb is not None and place < verb:
            role, preposition = Role.SUBJECT, ""
        is_verb = (
            verb is not None
            and place >= verb
            and not (has_object or preposition or is_inverted or word.families)
            and word.form is Form.PLAIN
            and (place == verb or (is_past(word) or word.key in keys_in(grammar.VERBS)))
            and words[place - 1 if place else 0].tag not in (Tag.ARTICLE, Tag.LIGHT)
        )
        if word.tag is Tag.CONTENT and role is Role.OBJECT and not is_verb:
            has_object = True
        if (
            word.form is Form.NUMBER
            and (verb is None or role is not Role.SUBJECT)
            and word.families != {"version"}
        ):
            yield Role.OBJECT, preposition
        else:
            yield Role.VERB if is_verb else role, preposition


def _is_inverted(words: Sequence[Word], verb: int) -> bool:
    """As in "Postgres is our database", where the value comes first."""
    if not verb or not (words[verb - 1].families or words[verb - 1].is_capital):
        return False
    rest = [word.text for word in words[verb : verb + 4] if word.tag is not Tag.NOW]
    if rest and rest[0] in ("handles", "powers", "replaces", "replaced"):
        return True
    return len(rest) > 1 and words[verb].tag is Tag.BE and rest[1] in ("the", "our", "my", "used", "required")


def _mark_labels(words: Sequence[Word]) -> None:
    """A bare number names a thing if it follows a noun that is no measure and no product."""
    for place, word in enumerate(words):
        if word.form is not Form.NUMBER or word.families != {""}:
            continue
        before = words[place - 1] if place else None
        after = words[place + 1] if place + 1 < len(words) else None
        if not before or before.tag is not Tag.CONTENT:
            continue
        if before.key in keys_in(grammar.MEASURES):
            if place == 1 and after and after.text == "of":  # "Version 2 of the API"
                word.form = Form.LABEL
            continue
        counts = after and after.tag is Tag.CONTENT and after.key not in keys_in(grammar.VERBS)
        is_versioned = (
            before.families - {"code"}
            or scopes_of(before.key) & {"language", "platform"}
            or before.key == "node"
        )
        if is_versioned or (before.form is Form.NAME and not counts and not word.text.startswith("0")):
            word.families = frozenset({"version"})
        elif not (before.text.endswith("s") or before.key in keys_in(grammar.FORCES)) and not (
            counts and after and after.text.endswith("s")
        ):
            word.form = Form.LABEL


def _mark_people(words: Sequence[Word]) -> None:
    if not any(word.key in keys_in(grammar.OWNING) for word in words):
        return
    for place, word in enumerate(words):
        ahead = [one for one in words[place + 1 : place + 4] if one.tag is not Tag.NOW][:2]
        acts = bool(ahead) and (
            ahead[0].text in ("owns", "maintains", "leads")
            or (
                ahead[0].tag is Tag.BE
                and ahead[-1].text in ("the", "our", "responsible", "on call", "in charge of")
            )
        )
        if word.tag is Tag.CONTENT and not word.families and (acts or (word.is_capital and place)):
            word.families, word.form = frozenset({"person"}), Form.NAME
