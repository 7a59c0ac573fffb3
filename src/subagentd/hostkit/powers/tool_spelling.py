"""Find the tool names that a host does not know, and say how that host spells them. The consequence is the host's."""

from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct

from subagentd import limits
from subagentd.catalog import TITLES
from subagentd.formats.document import Fault, Replacement, Span, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.spelling import if_you_meant, letters, near_miss
from subagentd.hostkit.vocabulary import foreign_tool
from subagentd.model import Code


class UnknownTool(Struct, frozen=True):
    name: str
    span: Span
    is_verbatim: bool
    """Whether the span contains just the name. Otherwise it is that of the whole value."""

    def fault(self, code: Code, remedy: str, meant: str | None = None) -> Fault:
        fix = Replacement(f"Write `{meant}`", self.span, meant) if meant and self.is_verbatim else None
        return Fault(code, f"{excerpt(self.name)} is not a known tool", remedy, self.span, fix)


def split_at_commas(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := part.strip())]


def unknown_tools(fields: Fields, key: str, is_known: Callable[[str], bool]) -> Iterator[UnknownTool]:
    """Those in a list, or in text with commas."""
    value = fields.data[key]
    is_text = isinstance(value, str)
    names = enumerate(split_at_commas(value) if is_text else value)
    unknown = ((at, name) for at, name in names if isinstance(name, str) and not is_known(name))
    done = 0
    for at, name in islice(unknown, limits.DIAGNOSTICS_PER_FILE):
        path = (key,) if is_text else (key, at)
        whole = fields.span(path)
        start = _find(fields.report.text, name, max(whole[0], done), whole[1])
        if start < 0 or path not in fields.document.value_spans:
            yield UnknownTool(name, whole, False)
        else:
            done = start + len(name)
            yield UnknownTool(name, (start, done), True)


def _find(text: str, name: str, start: int, end: int) -> int:
    """As a whole word, so that `Write` is not found in `TodoWrite`."""
    while (at := text.find(name, start, end)) >= 0 and name:
        start = at + len(name)
        if not any(one.isalnum() or one in "_*&" for one in text[at - 1] + text[start : min(start + 1, end)]):
            return at
    return -1


def advise(host: str, name: str, known: tuple[str, ...]) -> tuple[str, str | None]:
    """The remedy for an unknown name, and the name to write where that is plain."""
    tool, bracket, _ = name.partition("(")
    foreign = foreign_tool(tool, host)
    if bracket:  # no fix: the name alone grants more than was written
        whole = (foreign and foreign.equivalent) or (tool if tool in known else None)
        return "A name takes no arguments" + (f"; `{whole}` stands for the whole tool" if whole else ""), None
    if foreign and foreign.equivalent:
        return f"`{name}` is {foreign.owner}'s name; {TITLES[host]} calls it `{foreign.equivalent}`", foreign.equivalent
    if foreign:
        return f"`{name}` is {foreign.owner}'s name; write one of {TITLES[host]}'s in its place", None
    if meant := near_miss(name, known):
        return if_you_meant(meant), meant if letters(meant) == letters(name) else None
    return (
        "Put commas between the names" if " " in name.strip() else f"Write one of {TITLES[host]}'s names in its place"
    ), None
