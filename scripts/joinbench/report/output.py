"""Writes the report's files, so that none is ever seen half written."""

import os
import tempfile
from pathlib import Path

from .messages import Refusal


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Writes all of them aside first, so that a full disk leaves an earlier report as it was."""
    try:
        if folder.exists() and not folder.is_dir():
            raise Refusal(f"{folder} is not a folder; choose another --output")
        for name in files:
            if (folder / name).is_dir():
                raise Refusal(f"{folder / name} is a folder; move it, or choose another --output")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".report-", dir=folder) as staging:
            for name, content in files.items():
                with Path(staging, name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise Refusal(
            f"cannot write to {folder}: {error.strerror}; choose another folder with --output"
        ) from error
