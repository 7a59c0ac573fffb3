"""Which paths are on a network mount, where changes may raise no event and a call may never return."""

import os
import re
import select
from contextlib import suppress
from typing import NamedTuple

MOUNT_TABLE = "/proc/self/mountinfo"
_NETWORK_TYPES = re.compile(r"nfs4?|cifs|smb3|smbfs|9p|drvfs|virtiofs|vboxsf|ceph|afs|lustre|fuse(blk|\..*)?")
_LOCAL_TYPES = re.compile(
    r"ext[234]|xfs|btrfs|bcachefs|zfs|f2fs|jfs|nilfs2|ecryptfs|overlay|(dev)?tmpfs|ramfs|rootfs|squashfs|erofs|vfat|exfat|ntfs3"
)
"""Only this kernel writes to these, so a change raises an event. Of a type in neither list, nothing is assumed."""


class Mount(NamedTuple):
    number: str
    point: str
    type: str


class Mounts:
    """Linux's mount table. It is empty until `follow` is called, and on other systems."""

    def __init__(self) -> None:
        self._table: int | None = None
        self._types: dict[str, str] = {}
        self.network_points: tuple[str, ...] = ()

    def follow(self) -> None:
        with suppress(OSError):
            self._table = os.open(MOUNT_TABLE, os.O_RDONLY)
            self._changes = select.poll()
            self._changes.register(self._table, select.POLLPRI)
            self._read(self._table)

    def refresh(self) -> None:
        if self._table is not None and self._changes.poll(0):
            self._read(self._table)

    def network_mount_of(self, real: str) -> str | None:
        if not real.startswith(self.network_points):
            return None
        point = self._point_of(real)
        return point if point in self.network_points else None

    def is_local(self, real: str) -> bool:
        return bool(_LOCAL_TYPES.fullmatch(self._types.get(self._point_of(real), "")))

    def _point_of(self, real: str) -> str:
        types = self._types
        while real != "/" and real not in types:
            real = os.path.dirname(real)
        return real

    def _read(self, descriptor: int) -> None:
        # A later mount hides an earlier one at the same place.
        self._types = {mount.point: mount.type for mount in read_table(descriptor)}
        self.network_points = tuple(point for point, kind in self._types.items() if _NETWORK_TYPES.fullmatch(kind))


def read_table(descriptor: int) -> list[Mount]:
    with open(descriptor, "rb", closefd=False) as table:
        table.seek(0)
        rows = [os.fsdecode(line).split(" ") for line in table]
    return [Mount(row[0], _unescape(row[4]), row[row.index("-") + 1]) for row in rows]


def _unescape(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path)


MOUNTS = Mounts()
