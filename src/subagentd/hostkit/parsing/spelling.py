"""Find the word that a misspelt one was meant to be, for "did you mean"."""

from difflib import get_close_matches
from functools import lru_cache

from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.model import joined

_LONGEST_KEY = 48


def letters(word: str) -> str:
    lower = word.lower()
    return lower if lower.isalnum() else "".join(filter(str.isalnum, lower))


def near_miss(word: str, known: tuple[str, ...]) -> str | None:
    """The known word that was plainly meant. Another tool's key is not a typo, unless only its style differs."""
    return _near_miss(word, known) if len(word) <= _LONGEST_KEY else None


@lru_cache(maxsize=1024)
def _near_miss(word: str, known: tuple[str, ...]) -> str | None:
    written = letters(word)
    by_letters = {letters(name): name for name in reversed(known)}
    if written in by_letters:
        return by_letters[written]
    swapped = (written[:at] + written[at + 1] + written[at] + written[at + 2 :] for at in range(len(written) - 1))
    close = [one for one in swapped if one in by_letters] or get_close_matches(written, by_letters, 1, 0.82)
    return by_letters[close[0]] if close and word not in VOCABULARY else None


def if_you_meant(word: str) -> str:
    return f"If you meant `{word}`, write that"


def did_you_mean(word: str, known: tuple[str, ...]) -> str | None:
    """The remedy for a near miss."""
    return (meant := near_miss(word, known)) and if_you_meant(meant)


def one_of(words: "tuple[str, ...] | list[str]") -> str:
    return joined((f"`{word}`" for word in words), "or")
