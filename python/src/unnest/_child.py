"""The child processes, and the frames that pass to and from them.

A child serves one call at a time and then waits for the next. When its standard
input closes it undoes the call under way and ends, so it cannot outlive this process.
"""

import atexit
import contextlib
import io
import os
import struct
import subprocess
import sys
import threading
from typing import cast

from ._errors import ChildError

_HEAD = struct.Struct("<cI")
_MOST_IDLE = 8
# A child gets this long to roll back and to remove its temporary files.
_SECONDS_TO_END = 10

# The lock keeps a fork away from pipes that are open and not yet in _children.
_lock = threading.RLock()
_children: set["Child"] = set()
_idle: list["Child"] = []


def binary() -> str:
    """Returns the package's own binary, unless UNNEST_BINARY names another."""
    name = "unnest.exe" if sys.platform == "win32" else "unnest"
    return os.environ.get("UNNEST_BINARY") or os.path.join(os.path.dirname(__file__), "bin", name)


def _surroundings() -> tuple[str, dict[str, str]]:
    """Returns what a child takes over from this process when it starts."""
    try:
        return os.getcwd(), dict(os.environ)
    except FileNotFoundError:
        return "", dict(os.environ)


class Child:
    """A running child. It has a process group of its own, so Ctrl-C reaches only Python, which then decides."""

    def __init__(self) -> None:
        self._surroundings = _surroundings()
        with _lock:
            try:
                self._process = subprocess.Popen(
                    [binary(), "serve-python"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    bufsize=0,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            except OSError as error:
                raise ChildError(f"cannot start unnest: {error}") from error
            self._to = cast(io.FileIO, self._process.stdin)
            self._from = cast(io.FileIO, self._process.stdout)
            self._reader = io.BufferedReader(self._from)
            _children.add(self)
        _widen(self._to)
        _widen(self._from)

    @classmethod
    def take(cls, *, opens_files: bool) -> "Child":
        """Returns an idle child, or else a new one. One that opens files must have today's folder and environment."""
        while True:
            try:
                child = _idle.pop()
            except IndexError:
                return cls()
            is_outdated = opens_files and child._surroundings != _surroundings()
            if child._process.poll() is None and not is_outdated:
                return child
            child.close()

    def release(self) -> None:
        """Keeps the child for another call."""
        if len(_idle) < _MOST_IDLE:
            _idle.append(self)
        else:
            self.close()

    def send(self, *frames: tuple[bytes, bytes]) -> None:
        """Sends frames, each a letter and its payload."""
        parts = [part for letter, payload in frames for part in (_HEAD.pack(letter, len(payload)), payload)]
        rest = memoryview(b"".join(parts))
        try:
            while rest:
                rest = rest[self._to.write(rest) :]
        except OSError:
            raise self._ended() from None

    def receive(self) -> tuple[bytes, bytes]:
        """Returns the letter and the payload of the next frame."""
        head = self._reader.read(_HEAD.size)
        if len(head) < _HEAD.size:
            raise self._ended()
        letter, size = _HEAD.unpack(head)
        payload = self._reader.read(size)
        if len(payload) < size:
            raise self._ended()
        return letter, payload

    def _ended(self) -> ChildError:
        self.close()
        status = self._process.returncode
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        return ChildError(f"the unnest process ended {how} in the middle of a call")

    def close(self) -> None:
        """Ends the child, and waits for that."""
        self._close_pipes()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END)
        finally:
            self._process.kill()  # It does nothing once the child has ended.
            self._process.wait()

    def _close_pipes(self) -> None:
        with _lock:
            self._to.close()
            self._from.close()
            _children.discard(self)


def _widen(pipe: io.FileIO) -> None:
    """Lets the writer of a pipe run further ahead, which saves most of the turns between the two processes."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):  # The user's pipes may have taken all the room that they get.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _forget_children() -> None:
    """Runs in a fork. The children stay the parent's, and must see their input close when it dies."""
    for child in list(_children):
        child._close_pipes()
        child._process.returncode = 0  # This process has none to wait for or to kill.
    _idle.clear()
    _lock.release()


if sys.platform != "win32":
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_forget_children)
