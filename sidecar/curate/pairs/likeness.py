"""How two texts compare as wholes. These signs still say something where a clause has been misread."""

import re
from collections.abc import Sequence, Set
from difflib import SequenceMatcher

from sidecar.curate.pairs.conflicts import are_rivals
from sidecar.curate.pairs.evidence import Signs
from sidecar.curate.pairs.grammar import Tag
from sidecar.curate.pairs.lexicon import scopes_of
from sidecar.curate.pairs.reading import Reading, Role, Term, weight_of
from sidecar.curate.pairs.words import Form

CUES = frozenset({Tag.NOW, Tag.CHANGE, Tag.INSTEAD, Tag.REPLACE, Tag.GONE})
ALIKE = 0.6
"""From this share of words in common, in order, two texts are worded alike."""
_STEM_CHARS = 4
_WORDS_COMPARED = 80
_WORD = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+"
_WORD_WORTH = 0.6


def likeness_of(earlier: Reading, later: Reading) -> Signs:
    lost, gained = _missing(earlier.terms, later), _missing(later.terms, earlier)
    old, new = _one_way(earlier, later, lost), _one_way(later, earlier, gained)
    is_flipped, is_cued = earlier.opening_denies != later.opening_denies, bool(later.tags & CUES)
    pairs = [(one, other) for one in lost[:_WORDS_COMPARED] for other in gained[:_WORDS_COMPARED]]
    signs = {
        f"{side} {name}": value
        for side, one in (("earlier", old), ("later", new))
        for name, value in one.items()
    }
    signs |= {f"both {name}": min(old[name], new[name]) for name in old.keys() & new.keys() if name.islower()}
    signs |= {
        "flipped": is_flipped,
        "flipped and held": is_flipped * old["held"],
        "only flipped": is_flipped and set(earlier.opening) == set(later.opening),
        "cued": is_cued,
        "cued and held": is_cued * old["front held"],
        "cued new end": is_cued * signs["both only the end differs"],
        "terms shared": min(len(earlier.keys & later.keys), 6) / 6,
        "terms flipped": min(len((earlier.asserted ^ later.asserted) & earlier.keys & later.keys), 2) / 2,
        "rivals": any(are_rivals(*pair) for pair in pairs),
        "rival scopes": any(scopes_of(one.key) & scopes_of(other.key) for one, other in pairs),
        "rival modifiers": any(
            one.after == other.after != "" and Form.NUMBER not in (one.form, other.form)
            for one, other in pairs
        ),
    }
    signs |= _values(earlier, later, signs["both front held"]) | _displacement(earlier, later)
    return {name: float(value) for name, value in signs.items() if value}


def wording_of(earlier: str, later: str) -> Signs:
    """Where the words differ. A name that starts with `+`, `-` or `=` is a word gained, lost or kept."""
    old, new = (re.findall(_WORD, text.lower())[:_WORDS_COMPARED] for text in (earlier, later))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    signs = {"words alike": matcher.ratio(), "edits": min(len(edits), 4) / 4}
    if edits and old:
        signs |= {"first edit": edits[0][1] / len(old), "last edit": edits[-1][2] / len(old)}
    signs |= {f"-{word}": _WORD_WORTH for word in old if word not in new}
    return signs | {
        f"={word}" if word in old else f"+{word}": _WORD_WORTH / (1 + (word in old)) for word in new
    }


def _one_way(text: Reading, other: Reading, missing: Sequence[Term]) -> Signs:
    first = text.clauses[0]
    held = [_is_in(key, other.keys) for key in text.opening] or [False]
    run, half = [*held, False].index(False), len(held) // 2
    signs: Signs = {
        "size": min(weight_of(text.terms), 20) / 20,
        "clauses": min(len(text.clauses), 4) / 4,
        "missing": weight_of(missing) / weight_of(text.terms),
        "count missing": min(weight_of(missing), 8) / 8,
        "first clause missing": _share(first.terms, missing),
        "last missing": first.terms[-1] in missing,
        "held": sum(held) / len(held),
        "front held": sum(held[: half or 1]) / (half or 1),
        "back held": sum(held[half:]) / len(held[half:]),
        "run held": run / len(held),
        "length of run held": min(run, 4) / 4,
        "only the end differs": run > 0 and run < len(held) and not any(held[run:]),
        "gaps": min(sum(was and not now for was, now in zip([True, *held], held, strict=False)), 3) / 3,
        "scope missing": any(scopes_of(term.key) for term in missing),
        "family missing": any(term.families and term.form is not Form.NUMBER for term in missing),
        "modifier missing": any(term.after in other.keys for term in missing),
        "head missing": any(term.before in other.keys for term in missing),
        "denies": first.is_denied,
        "is an event": first.is_event,
        "is an order": first.is_order,
        "shares": first.is_sharing,
    }
    signs |= {f"term {place} missing": term in missing for place, term in enumerate(text.terms[:3])}
    for role in Role:
        if terms := [term for term in first.terms if term.role is role]:
            signs |= {f"has {role.name}": 1, f"{role.name.lower()} missing": _share(terms, missing)}
    for form in Form:
        terms = [term for term in text.terms if term.form is form]
        count = sum(term in missing for term in terms)
        signs |= {
            f"{form.name.lower()} missing": min(count, 2) / 2,
            f"{form.name} kept": min(len(terms) - count, 2) / 2,
        }
    return signs | {f"says {tag.name}": 1 for tag in text.tags}


def _values(earlier: Reading, later: Reading, front_held: float) -> Signs:
    old, new = ([term for term in text.terms if term.form is Form.NUMBER][:10] for text in (earlier, later))
    pairs = [(one, other) for one in old for other in new if one.key != other.key]
    has_rival = any(are_rivals(*pair) for pair in pairs)
    values = [term for term in earlier.terms if term.is_value]
    last = set(earlier.opening[-1:])
    return {
        "numbers kept": bool(old) and {term.key for term in old} <= later.keys,
        "rival numbers": has_rival,
        "rival numbers of one thing": has_rival * front_held,
        "numbers in one place": any(a.after == b.after != "" or a.before == b.before != "" for a, b in pairs),
        "values asserted": sum(term.key in later.asserted for term in values) / len(values)
        if values
        else 0.5,
        "end asserted": bool(last & later.asserted),
        "end denied": bool(last & (later.keys - later.asserted)),
    }


def _displacement(earlier: Reading, later: Reading) -> Signs:
    """Of what the later says has given way."""
    out = {term.key for term in later.terms if term.is_displaced}
    for clause in (one for one in later.clauses if Tag.GONE in one.tags):
        out.update([term.key for term in clause.terms if term.is_value and term.role is not Role.SUBJECT][:1])
    signs: Signs = {
        "displaces something else": bool(out) and not out & earlier.keys,
        "displaces what it denied": bool(out & (earlier.keys - earlier.asserted)),
    }
    if hit := out & earlier.asserted:
        rest = [_is_in(key, later.keys) for key in earlier.opening if key not in hit] or [True]
        signs |= {
            "displaces it": 1,
            "displaces it there": sum(rest) / len(rest),
            "displaces it elsewhere": min(sum(not _is_in(key, earlier.keys) for key in later.opening), 4) / 4,
        }
    return signs


def _missing(terms: Sequence[Term], other: Reading) -> list[Term]:
    return [term for term in terms if not _is_in(term.key, other.keys)]


def _is_in(key: str, keys: Set[str]) -> bool:
    """Loosely, since "retain" and "retention" have different stems."""
    is_word = len(key) >= _STEM_CHARS and key.isalpha()
    return key in keys or (is_word and any(other.startswith(key[:_STEM_CHARS]) for other in keys))


def _share(terms: Sequence[Term], missing: Sequence[Term]) -> float:
    return sum(term in missing for term in terms) / len(terms)
