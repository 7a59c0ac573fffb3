"""Match text against many wildcard patterns at once, in one pass and with no backtracking.

Each place in each pattern is one bit of an integer, so a character moves all patterns on with a few shifts (the
shift-and algorithm). The sets of places that text has led to are remembered, so most characters cost one lookup.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache, reduce
from operator import getitem
from typing import NamedTuple

from subagentd import limits
from subagentd.errors import LimitError

_MOST_REMEMBERED_BITS = 64 * limits.MIB
_BITS_OF_A_MOVE = 2048
"""What remembering one costs, beside its places."""
_BITS_PER_STEP = 40


class Run(Enum):
    """Any number of characters."""

    NAME = auto()
    """But no `/`."""
    ANYTHING = auto()
    FOLDERS = auto()
    """Whole folders, each with its `/`. It stands first, or after a `/`."""


class OneOf(NamedTuple):
    """One character."""

    ranges: tuple[tuple[str, str], ...]
    negated: bool = False

    def has(self, character: str) -> bool:
        return any(low <= character <= high for low, high in self.ranges) != self.negated


Glob = Sequence[str | Run | OneOf]
"""A `str` is one literal character. No `Run` follows another, except a `NAME` or `ANYTHING` after `FOLDERS`."""


class Budget:
    """Bounds the work of matching. Each path earns more than ordinary patterns need, so long use never exhausts it."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._left = limits.PATTERN_STEPS

    def earn(self) -> None:
        self._left = min(self._left + limits.PATTERN_STEPS_PER_PATH, limits.PATTERN_STEPS)

    def spend(self, steps: int) -> None:
        if steps > self._left:
            raise LimitError(
                f"Matching the patterns in {self._subject} exceeds the limit of {limits.PATTERN_STEPS:,} steps. "
                "Use fewer or simpler patterns."
            )
        self._left -= steps


class _State(dict[str, "_State"]):
    """The places that some text leads to, and the state that each next character does."""

    __slots__ = ("last_match", "matcher", "places")

    def __init__(self, matcher: "Matcher", places: int, last_match: int) -> None:
        self.matcher, self.places, self.last_match = matcher, places, last_match

    def __missing__(self, character: str) -> "_State":
        state = self[character] = self.matcher.move(self.places, character)
        return state


class Matcher:
    def __init__(self, globs: Iterable[Glob], budget: Budget | None = None) -> None:
        self._budget = budget
        self._places: defaultdict[str | Run | OneOf, list[int]] = defaultdict(list)
        self._glob_ending_at: dict[int, int] = {}
        starts, self._size = [], 0
        for number, glob in enumerate(globs):
            starts.append(self._size)
            for place, part in enumerate(glob, self._size):
                self._places[part].append(place)
            self._size += len(glob) + 1
            self._glob_ending_at[self._size] = number
        self._ends = self._bits(end - 1 for end in self._glob_ending_at)
        in_name, anything, self._folders = (self._bits(self._places[run]) for run in Run)
        self._optional, self._past_slash = in_name | anything, anything | self._folders
        self._runs = in_name | self._past_slash
        self._sets = [part for part in self._places if isinstance(part, OneOf)]
        self._taking: dict[str, int] = {}
        self._states: dict[int, _State] = {}
        self._remembered_bits = 0
        self._start = self._state(self._bits(starts), at_folder=True)

    def last_match(self, text: str) -> int:
        """The index of the last glob that matches all of the text, or -1."""
        self._spend(len(text))
        return reduce(getitem, text, self._start).last_match

    def move(self, places: int, character: str) -> _State:
        self._spend((_BITS_OF_A_MOVE + self._size) // _BITS_PER_STEP)
        self._remembered_bits += _BITS_OF_A_MOVE + self._size
        if self._remembered_bits > _MOST_REMEMBERED_BITS:
            self._forget()
        staying = places & (self._past_slash if character == "/" else self._runs)
        return self._state((places & self._places_taking(character)) << 1 | staying, at_folder=character == "/")

    def _state(self, places: int, *, at_folder: bool) -> _State:
        if at_folder:
            places |= (places & self._folders) << 1
        places |= (places & self._optional) << 1
        last_match = self._glob_ending_at.get((places & self._ends).bit_length(), -1)
        return self._states.setdefault(places, _State(self, places, last_match))

    def _places_taking(self, character: str) -> int:
        if (bits := self._taking.get(character)) is None:
            self._spend(sum(20 + 2 * len(one.ranges) for one in self._sets))
            parts: list[str | OneOf] = [character, *(one for one in self._sets if one.has(character))]
            places = [place for part in parts for place in self._places.get(part, ())]
            self._spend(5 * len(places) + self._size // _BITS_PER_STEP)
            bits = self._taking[character] = self._bits(places)
        return bits

    def _bits(self, places: Iterable[int]) -> int:
        data = bytearray(self._size // 8 + 1)
        for place in places:
            data[place >> 3] |= 1 << (place & 7)
        return int.from_bytes(data, "little")

    def _forget(self) -> None:
        states, self._states, self._remembered_bits = self._states, {}, 0
        for state in (self._start, *states.values()):
            state.clear()
        if len(self._taking) > 256:
            self._taking = {}

    def _spend(self, steps: int) -> None:
        if self._budget:
            self._budget.spend(steps)


@lru_cache(maxsize=32)
def simple_matcher(patterns: tuple[str, ...], wildcards: str) -> Matcher:
    """For patterns with no escapes or brackets, whose `wildcards` are `*`, or `*` and `?`. Both match a `/` too."""
    meanings: dict[str, Run | OneOf] = {"*": Run.ANYTHING, "?": OneOf((), negated=True)}
    return Matcher(
        [
            meanings[character] if character in wildcards else character
            for before, character in zip(" " + pattern, pattern, strict=False)
            if not before == character == "*"
        ]
        for pattern in patterns
    )
