"""Comparing names as people type them, and the label vocabulary that all datasets share."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_SYNONYMS = {
    "anger": ["angry"],
    "contempt": [],
    "disgust": ["disgusted"],
    "fear": ["fearful", "afraid"],
    "happiness": ["happy", "happyiness"],  # the last is CAS(ME)^2's spelling
    "negative": [],
    "neutral": [],
    "other": ["others"],
    "positive": [],
    "repression": [],
    "sadness": ["sad"],
    "surprise": ["surprised"],
    "tense": [],
}
_LABELS = {word: label for label, words in _SYNONYMS.items() for word in (label, *words)}
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "publictest"), "validation"),
    **dict.fromkeys(("test", "testing", "privatetest"), "test"),
}


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(text.split())).casefold()


def loose(name: str) -> str:
    """Equal for `S006`, `s06` and `s6`: spreadsheets drop zeros, and releases pad them differently."""
    return _LEADING_ZEROS.sub("", folded(name))


def known_label(text: str) -> str | None:
    return _LABELS.get(folded(text).rstrip("."))


def one_spelling(names: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    """Map each name to the longest, then commonest, of the spellings that `key` makes equal."""
    groups = defaultdict(list)
    for name, count in Counter(names).items():
        groups[key(name)].append((len(" ".join(name.split())), count, name))
    return {name: " ".join(max(group)[2].split()) for group in groups.values() for *_, name in group}
