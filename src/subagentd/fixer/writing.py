"""Write a planned fix: wholly or not at all, and never over anything unforeseen."""

import errno
import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from subagentd import limits, ospath, system
from subagentd.fixer.planning import FileFix
from subagentd.vfs import syscalls

_NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS, errno.EMLINK, errno.EINVAL)


class _SkipError(Exception):
    pass


def write_fix(file_fix: FileFix) -> str | None:
    """Returns why it was skipped, if it was. Call it on the main thread."""
    try:
        with _signals_deferred(), ExitStack() as undo:
            _write(file_fix, undo)
            undo.pop_all()
    except _SkipError as error:
        return str(error)
    except FileExistsError as error:
        return f"{error.filename2 or error.filename} exists already"
    except OSError as error:
        return error.strerror or str(error)
    return None


def _write(file_fix: FileFix, undo: ExitStack) -> None:
    """Each step leaves in `undo` what takes it back. The last one, which replaces the text, needs nothing."""
    path, real = file_fix.path, file_fix.real_path
    _require_unchanged(file_fix)
    draft = _draft(real, file_fix.after, undo) if file_fix.after != file_fix.before else None
    _require_unchanged(file_fix)
    if target := file_fix.move_to:
        _make_folders(os.path.dirname(target), undo)
        _move(path, target, undo)
    if draft:
        os.replace(draft, ospath.realpath(target or path))


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """A mask would not do, since a signal then goes to another thread."""
    received: list[int] = []
    handlers = {
        one: signal.signal(one, lambda number, _frame: received.append(number)) for one in system.ENDING_SIGNALS
    }
    try:
        yield
    finally:
        for one, handler in handlers.items():
            signal.signal(one, handler)
        for number in received:
            signal.raise_signal(number)


def _require_unchanged(file_fix: FileFix) -> None:
    leads_there = ospath.realpath(file_fix.path) == file_fix.real_path
    if not leads_there or syscalls.read(file_fix.path, limits.AGENT_FILE_BYTES) != file_fix.before:
        raise _SkipError("it changed meanwhile")


def _draft(real: str, data: bytes, undo: ExitStack) -> str:
    descriptor, draft = tempfile.mkstemp(prefix=".subagentd-", suffix=".tmp", dir=os.path.dirname(real))
    undo.callback(_attempt, os.unlink, draft)
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        _keep_ownership(descriptor, os.stat(real))
        shutil.copystat(real, draft)  # the mode, and extended attributes
        os.utime(draft)
        os.fsync(descriptor)
    return draft


def _keep_ownership(descriptor: int, original: os.stat_result) -> None:
    """Only root can keep another's file theirs. With another group, the mode would let in other people."""
    for owner in () if system.IS_WINDOWS else (original.st_uid, -1):
        with suppress(OSError):
            os.fchown(descriptor, owner, original.st_gid)
            return
    if os.fstat(descriptor).st_gid != original.st_gid:
        raise _SkipError("its group could not be kept")


def _make_folders(folder: str, undo: ExitStack) -> None:
    if not os.path.isdir(folder):
        _make_folders(os.path.dirname(folder), undo)
        os.mkdir(folder)
        undo.callback(_attempt, os.rmdir, folder)


def _move(source: str, target: str, undo: ExitStack) -> None:
    """`rename` would replace whatever is there, so the name is first taken in a way that fails instead."""
    if os.path.islink(source):
        written = leads_to = ospath.readlink(source)
        if not os.path.isabs(leads_to):
            from_here = ospath.join(ospath.realpath(os.path.dirname(source)), leads_to)
            leads_to = ospath.relpath(from_here, ospath.realpath(os.path.dirname(target)))
        os.symlink(leads_to, target)
        undo.callback(_drop_second_name, target, source)
        os.unlink(source)
        undo.callback(_attempt, os.symlink, written, source)
        return
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        os.close(os.open(target, os.O_CREAT | os.O_EXCL))
        undo.callback(_drop_second_name, target, source)
        os.replace(source, target)
    else:
        undo.callback(_drop_second_name, target, source)
        os.unlink(source)
    undo.callback(_attempt, os.rename, target, source)


def _drop_second_name(target: str, source: str) -> None:
    """Unless the file could not be put back, and this is its only one."""
    if os.path.lexists(source):
        _attempt(os.unlink, target)


def _attempt(step: Callable[..., None], *paths: str) -> None:
    """While undoing, where the first error is the one to report."""
    with suppress(OSError):
        step(*paths)
