"""Write a planned fix: atomically, and never over anything unforeseen."""

import errno
import os
import shutil
import tempfile
from contextlib import suppress

from subagentd import limits
from subagentd.fixer.planning import FileFix
from subagentd.vfs import syscalls

_NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS, errno.EMLINK)


class _ChangedError(Exception):
    pass


def write_fix(file_fix: FileFix) -> str | None:
    """Returns why it was skipped, if it was."""
    try:
        if os.path.realpath(file_fix.path) != file_fix.real_path:
            raise _ChangedError
        _require_unchanged(file_fix.path, file_fix.before)
        if file_fix.move_to:
            _move(file_fix.path, file_fix.move_to)
        if file_fix.after != file_fix.before:
            _rewrite(os.path.realpath(file_fix.move_to or file_fix.path), file_fix)
    except _ChangedError:
        return "it changed meanwhile"
    except FileExistsError as error:
        return f"{error.filename2 or error.filename} exists already"
    except OSError as error:
        return error.strerror or str(error)
    return None


def _require_unchanged(path: str, data: bytes) -> None:
    if syscalls.read(path, limits.AGENT_FILE_BYTES) != data:
        raise _ChangedError


def _rewrite(real: str, file_fix: FileFix) -> None:
    status = os.stat(real)
    descriptor, draft = tempfile.mkstemp(prefix=".subagentd-", suffix=".tmp", dir=os.path.dirname(real))
    try:
        with open(descriptor, "wb") as file:
            file.write(file_fix.after)
            file.flush()
            with suppress(PermissionError):
                os.fchown(descriptor, status.st_uid, status.st_gid)
            shutil.copystat(real, draft)  # the mode, and extended attributes
            os.utime(draft)
            os.fsync(descriptor)
        _require_unchanged(real, file_fix.before)
        os.replace(draft, real)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _move(source: str, target: str) -> None:
    """`rename` would replace whatever is there; making a link fails instead."""
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    if os.path.islink(source):
        leads_to = os.readlink(source)
        if not os.path.isabs(leads_to):
            from_here = os.path.join(os.path.realpath(os.path.dirname(source)), leads_to)
            leads_to = os.path.relpath(from_here, os.path.realpath(folder))
        os.symlink(leads_to, target)
    else:
        try:
            os.link(source, target)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            os.close(os.open(target, os.O_CREAT | os.O_EXCL))  # reserves the name
            os.replace(source, target)
            return
    os.unlink(source)
