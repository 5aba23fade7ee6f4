"""The HDF5 file that receives a table. It changes all at once or not at all: the table is written
to a new file, or to a copy of the old one, which is then renamed."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from .messages import Refusal, UsageError, cause_of
from .names import RESERVED

METADATA_ALLOWANCE = 1 << 16


class Destination:
    def __init__(self, file: Path, group: str | None, source: Path, force: bool) -> None:
        """Refuses at once what could not be written later."""
        self._name = file
        self._file = Path(os.path.realpath(file))
        self._parts = [part for part in (group or "").split("/") if part]
        if RESERVED.intersection(self._parts):
            raise UsageError(f"a table cannot be at {group}; choose another path")
        folder = self._file.parent
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise Refusal(f"cannot write {file}: the folder {folder} is missing or read-only")
        if source.is_dir() and source.resolve() in self._file.parents:
            raise Refusal(f"{file} is inside the source, which is never changed; write elsewhere")
        self._stamp = self._current_stamp()
        self._keeps_file = False
        if self._file.exists():
            try:
                self._check_existing(source, force)
            except (OSError, KeyError, RuntimeError) as error:
                raise Refusal(f"cannot add a table to {file}: {cause_of(error)}") from error

    def __str__(self) -> str:
        return f"{self._name}:/{'/'.join(self._parts)}" if self._parts else str(self._name)

    @contextmanager
    def new_group(self, table_bytes: int) -> Iterator[h5py.Group]:
        """An empty group, which appears under the destination's name if the block succeeds."""
        self._check_space(table_bytes)
        draft = self._file.with_name(f".{self._file.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            if self._keeps_file:
                shutil.copyfile(self._file, draft)
                shutil.copymode(self._file, draft)
                file = h5py.File(draft, "r+")
            else:
                file = h5py.File(draft, "x", track_order=True)
            with file:
                path = "/".join(self._parts)
                if path and file.get(path, getlink=True) is not None:
                    del file[path]
                yield file.create_group(path, track_order=True) if path else file
            with open(draft, "rb") as written:
                os.fsync(written.fileno())
            if self._current_stamp() != self._stamp:
                raise Refusal(f"something else wrote {self._name} meanwhile; import again")
            draft.replace(self._file)
        finally:
            draft.unlink(missing_ok=True)

    def _current_stamp(self) -> tuple[int, int, int] | None:
        if not self._file.exists():
            return None
        info = self._file.stat()
        return info.st_ino, info.st_size, info.st_mtime_ns

    def _check_existing(self, source: Path, force: bool) -> None:
        if source.exists() and self._file.samefile(source):
            raise Refusal(f"{self._name} is the source, which is never changed; name another file")
        if not self._file.is_file() or not os.access(self._file, os.W_OK):
            raise Refusal(f"{self._name} is not a file that can be written; name another")
        self._keeps_file = bool(self._parts) and h5py.is_hdf5(self._file)
        if self._keeps_file:
            if self._path_is_taken() and not force:
                raise Refusal(f"{self} exists; pass --force to replace it and all that it holds")
        elif not force:
            advice = f", or add a table to it as {self._name}:/NAME"
            raise Refusal(
                f"{self._name} exists; pass --force to replace the whole file"
                + (advice if h5py.is_hdf5(self._file) else "")
            )

    def _path_is_taken(self) -> bool:
        with h5py.File(self._file, "r") as file:
            group = file
            for part in self._parts[:-1]:
                link = group.get(part, getlink=True)
                if link is None:
                    return False
                # Writing through a link could change another file.
                if not isinstance(link, h5py.HardLink) or not isinstance(group[part], h5py.Group):
                    raise Refusal(f"{part!r} in {self} is not a plain group; choose another path")
                group = group[part]
            return group.get(self._parts[-1], getlink=True) is not None

    def _check_space(self, table_bytes: int) -> None:
        copied = self._file.stat().st_size if self._keeps_file else 0
        needed = table_bytes + copied + METADATA_ALLOWANCE
        free = shutil.disk_usage(self._file.parent).free
        if needed > free:
            raise Refusal(
                f"{self} needs {needed:,} bytes, and its disk has {free:,} free; "
                f"write elsewhere, or import fewer columns with --columns"
            )
