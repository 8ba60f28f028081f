"""Writing results so that a failure, a cancel or a kill leaves earlier files as they were."""

from __future__ import annotations

import glob
import os
import re
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Union

from .errors import InputError, OutputError

PathLike = Union[str, "os.PathLike[str]"]
Unlocker = Callable[[Sequence[Path], Callable[[], object]], object]


class Staging:
    """Writes a job's files under hidden names, and renames them all when the job succeeds.

    Windows cannot replace a file that is open. A program that may hold such files itself sets
    `unlocker`, which is called with them and with an action to run while they are closed.
    """

    def __init__(self) -> None:
        self.unlocker: Unlocker = lambda paths, action: action()
        self._moves: dict[Path, Path] = {}  # final path: temporary path
        self._stale: list[Path] = []
        self._sidecars: set[Path] = set()
        self._started = time.time()
        self._changes: list[Callable[[], object]] = []
        self._cleanups: list[Callable[[], object]] = []

    def __enter__(self) -> Staging:
        return self

    def __exit__(self, error_type: type | None, *details: object) -> None:
        try:
            if error_type is None:
                self._commit()
        finally:
            for temporary in self._moves.values():
                with suppress(OSError):
                    temporary.unlink()
            for cleanup in self._cleanups:
                cleanup()

    def reserve(self, path: PathLike) -> Path:
        """Return the temporary file for `path`. It is made now, to fail before any work."""
        path = Path(path)
        if path not in self._moves:
            if os.path.exists(path) and not path.is_file():
                kind = "a folder" if path.is_dir() else "a device or a pipe"
                raise OutputError(f"“{path}” is {kind}, and cannot be written as a file.")
            with writing(path):
                self._moves[path] = _touch_beside(path)
            self._while_unlocked([path], lambda: None)
        return self._moves[path]

    def discard(self, path: PathLike) -> None:
        """Give up a reserved path, and leave any earlier file there."""
        self._moves.pop(Path(path)).unlink()

    def check(self, path: PathLike) -> None:
        """Fail now if the folder of `path` cannot be written."""
        with writing(path):
            _touch_beside(Path(path)).unlink()

    def holds(self, path: PathLike) -> bool:
        """Return whether `path` is reserved."""
        return Path(path) in self._moves

    def at_commit(self, change: Callable[[], object]) -> None:
        """Change a file in place, all or nothing, before any other file is replaced."""
        self._changes.append(change)

    def at_exit(self, cleanup: Callable[[], object]) -> None:
        """Call `cleanup` when the job ends, whether or not it failed."""
        self._cleanups.append(cleanup)

    def sidecar(self, path: PathLike, suffix: str) -> None:
        """Carry along a file that a library may write beside the temporary one, or drop the old."""
        self._moves[Path(f"{path}{suffix}")] = Path(f"{self.reserve(path)}{suffix}")
        self._sidecars.add(Path(f"{path}{suffix}"))
        self.remove(Path(f"{path}{suffix}"))

    def remove(self, path: PathLike) -> None:
        """Delete a file that would be stale once the results are in place."""
        self._stale.append(Path(path))

    def write_text(self, path: PathLike, text: str) -> None:
        with writing(path):
            self.reserve(path).write_text(text, encoding="utf-8")

    def write_bytes(self, path: PathLike, content: bytes) -> None:
        with writing(path):
            self.reserve(path).write_bytes(content)

    def _commit(self) -> None:
        written = {path: temporary for path, temporary in self._moves.items() if temporary.exists()}
        for path in self._moves.keys() - written.keys() - self._sidecars:
            raise OutputError(f"“{path}” cannot be written: its unfinished copy was deleted.")
        self._while_unlocked([*written, *self._stale], lambda: self._move_into_place(written))
        for path in written:
            self._clear_leftovers(path)

    def _while_unlocked(self, paths: Sequence[Path], action: Callable[[], object]) -> None:
        """Run `action` if all these files can be replaced, and raise without running it if not."""
        locked = list(filter(is_locked, paths))

        def run() -> None:
            for path in locked:
                with writing(path):
                    os.replace(path, path)
            action()

        if locked:
            # A layer is known by its main file, and locks that file's sidecars too.
            self.unlocker([*self._moves, *locked], run)
        else:
            action()

    def _move_into_place(self, written: dict[Path, Path]) -> None:
        for change in self._changes:
            change()
        for path, temporary in written.items():
            with writing(path):
                os.replace(temporary, path)
        for path in set(self._stale) - set(written):
            with writing(path):
                path.unlink(missing_ok=True)

    def _clear_leftovers(self, path: Path) -> None:
        """Delete the parts of this file that a killed process left, but not this process's."""
        with suppress(OSError):
            for part in path.parent.glob(f"{glob.escape(_hidden_name(path))}.*.part*"):
                if f".{os.getpid()}-" not in part.name and part.stat().st_mtime <= self._started:
                    part.unlink()


@contextmanager
def staged(staging: Staging | None) -> Iterator[Staging]:
    """Yield the caller's staging, or one that ends with this block."""
    if staging:
        yield staging
    else:
        with Staging() as own:
            yield own


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn an `OSError` inside the block into an `OutputError` that names `path`."""
    try:
        yield
    except OSError as error:
        held = isinstance(error, PermissionError) and os.path.exists(path)
        hint = " If it is open in QGIS or another program, close it first." if held else ""
        cause = error.strerror or error
        raise OutputError(f"“{path}” cannot be written: {cause}.{hint}") from error


def refuse_overwriting(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Raise if an output is an input or another output, under any spelling of its path."""
    taken = dict.fromkeys(map(file_identity, inputs), "an input")
    for output in outputs:
        identity = file_identity(output)
        if identity in taken:
            raise InputError(
                f"The output “{output}” is also {taken[identity]}. Choose another file."
            )
        taken[identity] = "another output"


def is_locked(path: Path) -> bool:
    """Return whether the file cannot be replaced, as on Windows while any program has it open."""
    try:
        os.replace(path, path)
    except OSError as error:
        return isinstance(error, PermissionError) and os.path.exists(path)
    return False


def _touch_beside(path: Path) -> Path:
    if re.match(r"/vsi\w+/", path.as_posix()):
        raise OSError("results go to an ordinary folder, not to one of GDAL's virtual ones")
    temporary = path.with_name(f"{_hidden_name(path)}.{os.getpid()}-{uuid.uuid4().hex[:6]}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.touch()
    return temporary


def _hidden_name(path: Path) -> str:
    """Return a short name: the whole one may already be as long as the file system allows."""
    return f".{path.name[:24]}.{zlib.crc32(os.fsencode(path.name)):08x}"


def file_identity(path: PathLike) -> object:
    """Return a key that is equal for all paths and links to one file."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if status.st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
