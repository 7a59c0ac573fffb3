"""What a host makes of some bytes, wherever they are stored."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from msgspec import Struct
from msgspec.structs import replace

from subagentd.hostkit.parsing.outline import Outline
from subagentd.hostkit.parsing.references import Reference
from subagentd.model import Agent, Diagnostic, Range


class Prompt:
    """A prompt, kept as bytes until someone asks, and only once however many hosts read it."""

    __slots__ = ("__weakref__", "_data")
    _known: ClassVar[WeakValueDictionary[bytes, "Prompt"]] = WeakValueDictionary()
    _lock: ClassVar = threading.Lock()
    _latest: ClassVar[tuple[str, "Prompt"] | None] = None
    """A file's hosts ask in turn, and comparing text is cheaper than encoding and hashing it."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @classmethod
    def of(cls, text: str) -> "Prompt":
        if (latest := cls._latest) and latest[0] == text:
            return latest[1]
        data = text.encode()
        with cls._lock:  # events compare prompts by identity
            prompt = cls._known.setdefault(data, cls(data))
            cls._latest = text, prompt
        return prompt

    @property
    def text(self) -> str:
        return self._data.decode()


NO_PROMPT = Prompt.of("")


class FixSubject:
    """The bytes of a file that has a fix on offer, and what vetting has found so far. It lives as long as the parse."""

    __slots__ = ("data", "objections", "trials")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.objections: dict[Hashable, dict[str, str | None]] = {}
        """By who reads the file, then by fix."""
        self.trials: dict[tuple[AgentParser, str], ParseResult] = {}
        """By parser and fix. They are kept because a fix is vetted again whenever the files around it change."""


class ParseResult(Struct, frozen=True, gc=False):
    """One host's reading of some bytes. `agent` is None when it refuses them. Diagnostics have no path yet."""

    agent: Agent | None = None
    prompt: Prompt = NO_PROMPT
    name: str | None = None
    """The name that the file gives, or was meant to give."""
    diagnostics: tuple[Diagnostic, ...] = ()
    name_range: Range | None = None
    named_by_folder: bool = False
    is_bare: bool = False
    """It loads with none of its keys read, as any text would. So loading does not show that it is an agent file."""
    more: tuple["ParseResult", ...] = ()
    """The further agents of a file that defines several."""
    details: Any = None
    """The host's own data, for its `place`, its gates and its `combine`. It is compared, and never served."""
    fix_subject: FixSubject | None = None
    outline: Outline = Outline()
    """Which of its lines may be shown."""
    references: tuple[Reference, ...] = ()
    meant: Agent | None = None
    """What a refused file would be, as far as it could be read."""
    refers_to: str | None = None
    """For a setting that names an agent. The host's `combine` gets it together with the definitions of that name."""
    newer_key: str | None = None
    """A key in it that only the newest version of the host's tool has."""

    @property
    def stops_host(self) -> bool:
        return any(one.code == "host-fails" for one in self.diagnostics)


AgentParser = Callable[[bytes], ParseResult]


def named(parsed: ParseResult, name: str) -> ParseResult:
    return replace(parsed, name=name, agent=parsed.agent and replace(parsed.agent, name=name))


def with_diagnostics(parsed: ParseResult, *diagnostics: Diagnostic) -> ParseResult:
    return replace(parsed, diagnostics=(*parsed.diagnostics, *diagnostics))
