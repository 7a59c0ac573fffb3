"""What an agent file names outside itself. A host's parser lists these, and the engine looks for them."""

from typing import Literal

from msgspec import Struct

from subagentd.model import Range

Kind = Literal["script", "skill", "agent"]


class Reference(Struct, frozen=True, gc=False):
    kind: Kind
    target: str
    """A name, or a script's path: absolute, below `~/`, or from the folder in which the host starts."""
    effect: str
    """What the host does if there is no such thing, such as "starts the agent without it"."""
    range: Range
    folders: tuple[str, ...] = ()
    """For a skill: where it may be, from the parent of any of the host's own agents folders."""
    other_keys: tuple[str, ...] = ()
    """For an agent: those of `Host.more_keys` under which it counts too."""
    may_be_unseen: bool = False
    """For an agent: whether it may come from a place that subagentd does not read."""
