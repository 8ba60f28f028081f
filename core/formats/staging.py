"""Writing results so that a failure, a cancel or a kill leaves earlier files as they were."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Union

from ..errors import InputError, OutputError

PathLike = Union[str, "os.PathLike[str]"]


class Staging:
    """A job's files are written under hidden names, and take their places together at its end."""

    def __init__(self) -> None:
        self._moves: dict[Path, Path] = {}  # final path: temporary path
        self._stale: list[Path] = []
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
        """The temporary file that will become `path`. It is made now, to fail before any work."""
        path = Path(path)
        if path not in self._moves:
            if path.is_dir():
                raise OutputError(f"“{path}” is a folder, and cannot be written as a file.")
            with writing(path):
                self._moves[path] = _touch_beside(path)
        return self._moves[path]

    def check(self, path: PathLike) -> None:
        """Fail now if the folder of `path` cannot be written."""
        with writing(path):
            _touch_beside(Path(path)).unlink()

    def holds(self, path: PathLike) -> bool:
        return Path(path) in self._moves

    def at_commit(self, change: Callable[[], object]) -> None:
        """Change a file in place, all or nothing, before any other file is replaced."""
        self._changes.append(change)

    def at_exit(self, cleanup: Callable[[], object]) -> None:
        self._cleanups.append(cleanup)

    def sidecar(self, path: PathLike, suffix: str) -> None:
        """Carry along a file that a library may write beside the temporary one, or drop the old."""
        self._moves[Path(f"{path}{suffix}")] = Path(f"{self.reserve(path)}{suffix}")
        self.remove(Path(f"{path}{suffix}"))

    def remove(self, path: PathLike) -> None:
        """Delete a file that would be stale once the results are in place."""
        self._stale.append(Path(path))

    def write_text(self, path: PathLike, text: str) -> None:
        with writing(path):
            self.reserve(path).write_text(text, encoding="utf-8")

    def _commit(self) -> None:
        for change in self._changes:
            change()
        written = {path: temporary for path, temporary in self._moves.items() if temporary.exists()}
        # A main file goes before its sidecars, as it is the one that Windows may hold locked.
        for path, temporary in written.items():
            with writing(path):
                os.replace(temporary, path)
        for path in set(self._stale) - set(written):
            with writing(path):
                path.unlink(missing_ok=True)


@contextmanager
def staged(staging: Staging | None) -> Iterator[Staging]:
    """The caller's staging, or one that ends with this block."""
    if staging:
        yield staging
    else:
        with Staging() as own:
            yield own


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"“{path}” cannot be written: {error.strerror or error}.") from error


def refuse_overwriting(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """No output may be an input, or another output, under any spelling of its path."""
    taken = dict.fromkeys(map(_identity, inputs), "an input")
    for output in outputs:
        identity = _identity(output)
        if identity in taken:
            raise InputError(
                f"The output “{output}” is also {taken[identity]}. Choose another file."
            )
        taken[identity] = "another output"


def _touch_beside(path: Path) -> Path:
    temporary = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.touch()
    return temporary


def _identity(path: PathLike) -> object:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        if status.st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
