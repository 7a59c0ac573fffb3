"""Which paths are on a network mount, where changes may raise no event and a call may never return."""

import os
import re
import select
from contextlib import suppress

MOUNT_TABLE = "/proc/self/mountinfo"
_NETWORK_TYPES = re.compile(r"nfs4?|cifs|smb3|smbfs|9p|drvfs|virtiofs|vboxsf|ceph|afs|lustre|fuse(blk|\..*)?")


class Mounts:
    """Linux's mount table. It is empty until `follow` is called, and on other systems."""

    def __init__(self) -> None:
        self._table: int | None = None
        self._changes = select.poll()
        self._is_network: dict[str, bool] = {}
        self.network_points: tuple[str, ...] = ()

    def follow(self) -> None:
        with suppress(OSError):
            self._table = os.open(MOUNT_TABLE, os.O_RDONLY)
            self._changes.register(self._table, select.POLLPRI)
            self._read(self._table)

    def refresh(self) -> None:
        if self._table is not None and self._changes.poll(0):
            self._read(self._table)

    def network_mount_of(self, real: str) -> str | None:
        if not real.startswith(self.network_points):
            return None
        is_network = self._is_network
        while real != "/" and real not in is_network:
            real = os.path.dirname(real)
        return real if is_network.get(real) else None

    def _read(self, descriptor: int) -> None:
        with open(descriptor, "rb", closefd=False) as table:
            table.seek(0)
            rows = [os.fsdecode(line).split(" ") for line in table]
        # A later mount hides an earlier one at the same place.
        self._is_network = {_unescape(row[4]): bool(_NETWORK_TYPES.fullmatch(row[row.index("-") + 1])) for row in rows}
        self.network_points = tuple(point for point, is_network in self._is_network.items() if is_network)


def _unescape(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path)


MOUNTS = Mounts()
