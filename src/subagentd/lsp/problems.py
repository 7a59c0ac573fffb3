"""Reports the language server's own problems, so that no background work fails in silence."""

import json
import sys
from collections.abc import Callable

from lsprotocol import types

from subagentd import defects
from subagentd.errors import SubagentdError


class Problems:
    """Shows each problem in the editor once, however often the work that meets it is retried."""

    def __init__(self, show: Callable[[types.ShowMessageParams], None]) -> None:
        self._show = show
        self._reported: set[str] = set()

    def warn(self, message: object) -> None:
        self._show_once(types.MessageType.Warning, str(message))

    def report(self, error: Exception) -> None:
        """A defect also goes to standard error, which editors keep as the server's log."""
        if isinstance(error, SubagentdError):
            self.warn(error)
            return
        message = f"The language server had an internal error ({type(error).__name__}). Its log has the stack."
        if self._show_once(types.MessageType.Error, message):
            print(json.dumps({"event": "internal_error", **defects.describe(error)}), file=sys.stderr, flush=True)

    def reset(self) -> None:
        """After a recovery, an old problem is worth showing again."""
        self._reported.clear()

    def _show_once(self, kind: types.MessageType, message: str) -> bool:
        if is_new := message not in self._reported:
            self._reported.add(message)
            self._show(types.ShowMessageParams(kind, f"subagentd: {message}"))
        return is_new
