"""The typed, blocking queries that either a daemon or a one-shot scan can answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from subagentd.client.calls import PathLike, View, decode, view_params
from subagentd.protocol.messages import Checked, Explanation, FileKeys, Hosts, Listing, Match, Sources, Validation


class Queries(ABC):
    """Builds parameters and decodes results. A subclass supplies `request`."""

    @abstractmethod
    def request(self, method: str, params: Mapping[str, Any] | None = None) -> bytes:
        """Call any method, and return its result as JSON."""

    def list(self, *, prompts: bool = False, **view: Unpack[View]) -> Listing:
        """The effective, shadowed and unloaded definitions, and every diagnostic."""
        return decode(self.request("list", self._params(view, prompts=prompts)), Listing)

    def get(self, name: str | None = None, *, id: str | None = None, **view: Unpack[View]) -> Match:  # noqa: A002 (the protocol's name)
        """One definition, with its prompt."""
        return decode(self.request("get", self._params(view, name=name, id=id)), Match)

    def explain(self, name: str | None = None, *, path: PathLike | None = None, **view: Unpack[View]) -> Explanation:
        """For each host: the winner, each loser and why, and where it looked."""
        return decode(self.request("explain", self._params(view, name=name, path=path)), Explanation)

    def validate(self, path: PathLike, text: str, **view: Unpack[View]) -> Validation:
        """What the view would say of a file if it contained this text."""
        return decode(self.request("validate", self._params(view, path=path, text=text)), Validation)

    def check(self, paths: Sequence[PathLike] = (), **view: Unpack[View]) -> Checked:
        """The findings of the whole project. With `paths`, only theirs, and as in any clone."""
        return decode(self.request("check", self._params(view, paths=paths)), Checked)

    def sources(self, **view: Unpack[View]) -> Sources:
        """Which hosts are in use, and where each looks."""
        return decode(self.request("sources", self._params(view)), Sources)

    def hosts(self, *, only_in_use: bool = False, **view: Unpack[View]) -> Hosts:
        """Whether each tool is in use and why, and which version of it is installed."""
        return decode(self.request("hosts", self._params(view, only_in_use=only_in_use)), Hosts)

    def fields(self, path: PathLike, **view: Unpack[View]) -> FileKeys:
        """The keys and values that the host of a file knows."""
        return decode(self.request("fields", self._params(view, path=path)), FileKeys)

    def _params(self, view: View, **own: object) -> dict[str, Any]:
        return view_params(view, **own)
