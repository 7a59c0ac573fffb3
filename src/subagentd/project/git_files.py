"""What a checkout's git folder says: its index, and two of its settings.

Git itself is not asked. It may be missing, it refuses a checkout of another owner, the repository's config can make
it run programs, and it expands a sparse index without bound.
"""

import os
import re
from bisect import bisect_left
from functools import cached_property

from subagentd import limits, ospath
from subagentd.vfs import syscalls

_STAT_BYTES = 40
_HAS_MORE_FLAGS = 0x40
_SECTION_OR_SETTING = re.compile(rb"^[ \t]*+(?:\[([^\]\n]*+)\][ \t]*+)?(?:(\w++)[ \t]*+(=[^\n#;]*+)?)?", re.MULTILINE)


class GitFiles:
    def __init__(self, root: str) -> None:
        self._marker = ospath.join(root, ".git")
        self._own = _pointed_at(self._marker, b"gitdir:") or self._marker
        self.common = _pointed_at(ospath.join(self._own, "commondir")) or self._own
        """The folder that all linked worktrees share."""

    @cached_property
    def ignores_case(self) -> bool:
        return self._settings.get(b"core.ignorecase", b"") not in (b"", b"false", b"no", b"off", b"0")

    def may_track(self, relative: bytes) -> bool:
        """Whether the index has it, or anything below it. True where the index cannot tell."""
        if (paths := self._paths) is None:
            return True
        relative = relative.lower() if self.ignores_case else relative

        def first_from(path: bytes) -> bytes:
            at = bisect_left(paths, path)
            return paths[at] if at < len(paths) else b""

        # A sparse index has one entry, which ends in `/`, for a whole folder. It sorts just before all below it.
        before = paths[at - 1] if (at := bisect_left(paths, relative)) else b""
        return (
            first_from(relative) == relative
            or first_from(relative + b"/").startswith(relative + b"/")
            or (before.endswith(b"/") and relative.startswith(before))
        )

    @cached_property
    def _settings(self) -> dict[bytes, bytes]:
        """Of the repository's own file, where git records what it found out about the checkout."""
        settings, section = {}, b""
        data = syscalls.read(ospath.join(self.common, "config"), limits.AGENT_FILE_BYTES)
        for header, key, value in _SECTION_OR_SETTING.findall(data.lower() if isinstance(data, bytes) else b""):
            section = header or section
            settings[section[:99] + b"." + key] = value[1:].strip(b' \t\r"') if value else b"true"
        return settings

    @cached_property
    def _paths(self) -> list[bytes] | None:
        """Sorted. None if they cannot be known."""
        data = syscalls.read(ospath.join(self._own, "index"), limits.GIT_INDEX_BYTES)
        if data is None:  # nothing was added yet, unless the git folder is out of reach, as from a container
            return [] if os.path.isdir(self._own) or not os.path.lexists(self._marker) else None
        hash_bytes = 32 if self._settings.get(b"extensions.objectformat") == b"sha256" else 20
        try:
            paths, shared = _read_index(data, hash_bytes)
            if any(shared):  # a split index. What was removed since it was split still counts
                data = syscalls.read(ospath.join(self._own, f"sharedindex.{shared.hex()}"), limits.GIT_INDEX_BYTES)
                paths += _read_index(data, hash_bytes)[0]
        except (ValueError, IndexError):
            return None
        return sorted(map(bytes.lower, paths) if self.ignores_case else paths)


def _pointed_at(file: str, label: bytes = b"") -> str | None:
    data = syscalls.read(file, limits.AGENT_FILE_BYTES)
    if not isinstance(data, bytes) or not data.startswith(label) or b"\0" in data:
        return None
    return ospath.join(os.path.dirname(file), os.fsdecode(data.removeprefix(label).strip()))


def _read_index(data: object, hash_bytes: int) -> tuple[list[bytes], bytes]:
    """Its paths, and the hash of the shared index that it builds on. The format is in gitformat-index(5)."""
    if not isinstance(data, bytes) or data[:7] != b"DIRC\0\0\0" or data[7] not in (2, 3, 4):
        raise ValueError("not an index of a known version")
    paths, at = _read_entries(data, _STAT_BYTES + hash_bytes)
    shared = b""
    while at < len(data) - hash_bytes:
        name, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8])
        if name == b"link":
            shared = data[at + 8 : at + 8 + hash_bytes]
        elif name != b"sdir" and not name[:1].isupper():
            raise ValueError("an unknown extension, which is not optional")
        at += 8 + size
    if at != len(data) - hash_bytes:
        raise ValueError("cut short")
    return paths, shared


def _read_entries(data: bytes, flags_offset: int) -> tuple[list[bytes], int]:
    """The paths, and where the entries end."""
    paths, path, at, total = [], b"", 12, 0
    is_compressed = data[7] == 4
    for _ in range(int.from_bytes(data[8:12])):
        start = at + flags_offset + (4 if data[at + flags_offset] & _HAS_MORE_FLAGS else 2)
        if not is_compressed:
            end = data.index(0, start)
            paths.append(data[start:end])
            at += (end - at + 8) & ~7
            continue
        dropped = data[start] & 0x7F  # from the end of the path before
        while data[start] & 0x80 and dropped <= len(path):
            start += 1
            dropped = (dropped + 1) << 7 | data[start] & 0x7F
        at = data.index(0, start + 1) + 1
        if dropped > len(path) or (total := total + len(path)) > limits.GIT_INDEX_BYTES:
            raise ValueError("malformed, or too large once expanded")
        paths.append(path := path[: len(path) - dropped] + data[start + 1 : at - 1])
    return paths, at
