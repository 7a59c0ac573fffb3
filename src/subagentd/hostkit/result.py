"""What a host makes of some bytes, wherever they are stored."""

from collections.abc import Callable
from typing import ClassVar
from weakref import WeakValueDictionary

from msgspec import Struct

from subagentd.model import Agent, Diagnostic, Range


class Prompt:
    """A prompt, kept as bytes until someone asks, and only once however many hosts read it."""

    __slots__ = ("__weakref__", "_data")
    _known: ClassVar[WeakValueDictionary[bytes, "Prompt"]] = WeakValueDictionary()

    def __init__(self, data: bytes) -> None:
        self._data = data

    @classmethod
    def of(cls, text: str) -> "Prompt":
        data = text.encode()
        return cls._known.setdefault(data, cls(data))

    @property
    def text(self) -> str:
        return self._data.decode()


NO_PROMPT = Prompt.of("")


class ParseResult(Struct, frozen=True, gc=False):
    """`agent` is None when the host refuses the file. Diagnostics have no path yet."""

    agent: Agent | None = None
    prompt: Prompt = NO_PROMPT
    name: str | None = None
    """The name that the file gives, or was meant to give."""
    diagnostics: tuple[Diagnostic, ...] = ()
    name_range: Range | None = None
    unless_inherited: Diagnostic | None = None
    """An error that stands only if no lower layer supplies a description."""
    named_by_folder: bool = False


AgentParser = Callable[[bytes], ParseResult]
