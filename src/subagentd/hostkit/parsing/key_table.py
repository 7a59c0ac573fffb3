"""The top-level keys that a host reads."""

from collections.abc import Iterable, Mapping

from subagentd.hostkit.parsing.spelling import letters, near_miss
from subagentd.hostkit.powers.tool_limit import NO_LIMITS, Enforcer
from subagentd.model import Access, Key


class KeyTable:
    """One table drives reading, "did you mean", completion and the vetting of fixes."""

    def __init__(
        self,
        *keys: Key,
        prose: tuple[str, ...] = (),
        powers: tuple[str, ...] = (),
        mistakes: Mapping[str, str] | None = None,
        enforcer: Enforcer = NO_LIMITS,
    ) -> None:
        """`prose` names the keys, besides `description`, whose value is free text. `powers` names those that grant
        something, which no fix may touch. `mistakes` maps words that are no near miss to the key that they stand for.
        `enforcer` says which keys limit tools, and writes them.
        """
        self.keys = keys
        self.enforcer = enforcer
        self.by_name = {key.name: key for key in keys}
        self.spellings = {key.name: (key.name, *key.spellings) for key in keys}
        self.key_of = {spelling: key for key in keys for spelling in self.spellings[key.name]}
        self.known = tuple(self.key_of)
        self.prose = ("description", *(spelling for name in prose for spelling in self.spellings[name]))
        self.powers = tuple(spelling for name in powers for spelling in self.spellings[name])
        self._mistakes = {"desc": "description", **{letters(word): key for word, key in (mistakes or {}).items()}}

    def suggest(self, word: str) -> str | None:
        """The key that was plainly meant by an unknown one."""
        meant = self._mistakes.get(letters(word[:99]))
        meant = meant if meant in self.key_of else near_miss(word, self.known)
        if meant and meant.startswith("dis") and not letters(word[:99]).startswith("d"):  # close, but its opposite
            return "tools" if "tools" in meant.lower() and "tools" in self.key_of else None
        return meant


def tools_key(
    name: str,
    suggested: Iterable[str],
    kinds: Mapping[str, Access],
    *,
    known: Iterable[str] = (),
    denies: bool = False,
    splits_text: bool = True,
    spellings: tuple[str, ...] = (),
) -> Key:
    """A list of tools to allow or to deny. Those that leave the agent least come first."""
    order = ("run", "write", "read", None) if denies else ("read", None, "write", "run")
    values = tuple(sorted(suggested, key=lambda tool: order.index(kinds.get(tool))))
    summary = "tools that it may not use" if denies else "the only tools that it may use"
    others = tuple(sorted(set(known).difference(values)))
    return Key(name, summary, values, spellings=spellings, is_list=True, splits_text=splits_text, other_values=others)
