"""Service files on disk. Each ends in a digest of itself, by which any later release can tell that it is unedited."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

Say = Callable[[str], None]

_SEAL = b"Written by `subagentd service install`, which leaves an edited file alone. sha256:"


class ServiceFile(Struct, frozen=True):
    path: Path
    comment: tuple[bytes, bytes] = (b"# ", b"")
    """How a comment starts and ends in its format."""

    def install(self, body: bytes, say: Say) -> bool:
        """Says whether it was written."""
        if self._is_edited():
            say(f"Kept {self.path}: you have edited it. To replace it, move it away and run this again.")
            return False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{self.path.name}.tmp")
        draft.write_bytes(body + self._seal(body))
        draft.chmod(draft.stat().st_mode & 0o644)  # launchd refuses a file that others may write
        draft.replace(self.path)
        say(f"Wrote {self.path}")
        return True

    def remove(self, say: Say) -> bool:
        """Says whether it is gone."""
        if self._is_edited():
            say(f"Kept {self.path}: you have edited it. It is disabled; delete it if you no longer want it.")
            return False
        if self.path.exists():
            self.path.unlink()
            say(f"Removed {self.path}")
        else:
            say(f"{self.path} is not installed")
        return True

    def _is_edited(self) -> bool:
        """A link, such as the one that masks a unit, is the user's work too."""
        if self.path.is_symlink() or not self.path.is_file():
            return os.path.lexists(self.path)
        body, mark, digest = self.path.read_bytes().rpartition(self.comment[0] + _SEAL)
        return mark + digest != self._seal(body)

    def _seal(self, body: bytes) -> bytes:
        start, end = self.comment
        return start + _SEAL + hashlib.sha256(body).hexdigest()[:16].encode() + end + b"\n"
