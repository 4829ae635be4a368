"""Words of English text, and the closed lists that the planner and the gate rely on."""

import math
import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*")
_PLURAL_E = re.compile(r"(?:(?<=[sxzo])|(?<=[cs]h))e$")


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# They join phrases and claim nothing, so any explanation may use them.
FUNCTION_WORDS = _listed("""
    a an the this it its they their there and with of in on at to for from by as that which is are
    has have some both up through into along while
""")
ARTICLES = _listed("a an the some")
# A sentence that starts with one of these has a subject, where a note would say "Has a...".
OPENERS = _listed("the this it its they their there")
# Reviewers often drop the apostrophe.
FIRST_PERSON = _listed("""
    i me my mine myself we us our ours ourselves i'm im i've ive i'd id i'll we're we've weve we'd
    we'll let's imo imho
""")
THIRD_PERSON = _listed("he him his she her hers he's she's hes shes")
# A sentence with one of these may deny or qualify the very phrase that it mentions.
RESERVATIONS = _listed("""
    no not nor never none nothing neither without hardly barely too but though although however
    despite except unfortunately lack lacks lacking lacked only less if unless would could should
    might maybe perhaps expected expecting wish cant cannot dont doesnt didnt isnt arent wasnt
    werent wont wouldnt couldnt avoid skip instead otherwise
""")
# They point outside the sentence, or hedge as no product page would.
ASIDES = _listed("""
    again also same similar more than then here now today tonight yesterday still other
    another else follows follow matches mirrors mimics even just so pretty kinda sorta kind sort
    somewhat fairly rather almost actually really bit little etc something anything thing things
    stuff probably seems seem like much okay ok decent average moderate typical standard usual
    overall love loved think guess about thats
""")
MEASURE_WORDS = _listed("hint hints note notes touch")
# Nouns and quantities that name no feature of anything.
EMPTY_WORDS = MEASURE_WORDS | _listed("""
    bit lot lots one ones ton tons plenty amount side way time times
    day days year years place places part end front back middle top couple few many several most
    first second last next sure dollars bucks minutes hours
""")
# A phrase with one of these passes judgement on the item, and names no part of it.
VERDICT_WORDS = _listed("""
    addition example fact thanks reason point choice version surprise upfront best favorite
    favourite
""")


def written_words(text: str) -> list[str]:
    return _WORD.findall(text)


def words(text: str) -> list[str]:
    return written_words(text.lower().replace("\u2019", "'"))


def stem(word: str) -> str:
    """Folds regular plurals. The result is a key, not always a word."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] != "s" else word


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def find_phrase(phrase: str, text: str, start: int = 0) -> re.Match[str] | None:
    """Finds `phrase` as written, but not inside a longer word."""
    return re.compile(rf"(?<![^\W_]){re.escape(phrase)}(?![^\W_])").search(text, start)


def phrase_spans(phrases: tuple[str, ...], text: str) -> list[tuple[int, int]] | None:
    """Where the phrases stand in `text`, verbatim and in order; None if they do not."""
    spans: list[tuple[int, int]] = []
    for phrase in phrases:
        match = find_phrase(phrase, text, spans[-1][1] if spans else 0)
        if match is None:
            return None
        spans.append(match.span())
    return spans


def find_any(terms: Iterable[str], text: str) -> str | None:
    """The first of the words or phrases that the text has, in any case, singular or plural."""
    folded = _folded(text)
    return next(
        (term for term in terms if (_folded(term) if words(term) else term) in folded + text), None
    )


def copied(text: str, reviews: Iterable[str]) -> bool:
    """Whether 80% of the words of `text` form one run in one of the reviews."""
    own = words(text)
    length = math.ceil(len(own) * 4 / 5)
    runs = [_spaced(own[start : start + length]) for start in range(len(own) - length + 1)]
    spaced = (_spaced(words(review)) for review in reviews)
    return bool(own) and any(run in review for review in spaced for run in runs)


def _folded(text: str) -> str:
    """Singular and plural meet: cookie(s) and berr(y/ies) end in y, peach(es) in ch."""
    parts = (part for word in words(unicodedata.normalize("NFC", text)) for part in word.split("'"))
    return _spaced(_PLURAL_E.sub("", re.sub("ie$", "y", stem(part))) for part in parts)


def _spaced(parts: Iterable[str]) -> str:
    """With a space at both ends, so that a substring is a run of whole words."""
    return f" {' '.join(parts)} "
