"""Read text, and write files whole or not at all."""

import glob
import io
import os
import re
import time
import uuid
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from koshima.errors import InputError, nearest

if TYPE_CHECKING:
    import pandas as pd

Content = str | bytes | Callable[[io.IOBase], object]

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
_SECONDS_UNTIL_ABANDONED = 600
_FORMULA_START = re.compile(r"^(?![+-]?[\d.]+$)(?=\s*[=+\-@])")


def check_readable(path: Path, most_bytes: int) -> None:
    if not path.is_file():
        match = nearest(path.name, (each.name for each in path.parent.glob("*") if each.is_file()))
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. " + (f"Did you mean {match!r}?" if match else "Check the path."))
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes // 10**6:,} MB for such a file.")


def read_text(path: Path, most_bytes: int) -> str:
    import charset_normalizer  # not before it is needed, to keep --help quick

    check_readable(path, most_bytes)
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return io.StringIO(str(decoded), newline=None).read()


def write_files(writers: Mapping[Path, Content], tidies: bool = True) -> None:
    """Write text, bytes, or what a function writes. No file takes its place until all are complete."""
    partial = {path: path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial") for path in writers}
    try:
        for path, content in writers.items():
            if path.is_dir():
                raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
            path.parent.mkdir(parents=True, exist_ok=True)
            if tidies:
                _remove_leftovers(path)
            with partial[path].open("wb+") as file:
                content = content.encode() if isinstance(content, str) else content
                file.write(content) if isinstance(content, bytes) else content(file)
                file.flush()
                os.fsync(file.fileno())
        # Python interrupts only its main thread, so Ctrl-C cannot come between one rename and the next.
        with ThreadPoolExecutor(1) as renamer:
            renamer.submit(lambda: [temporary.replace(path) for path, temporary in partial.items()]).result()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Earlier results are unchanged.") from None
    finally:
        for temporary in partial.values():
            with suppress(OSError):
                temporary.unlink()


def check_output(path: Path | None, suffixes: Collection[str]) -> None:
    """Of a file that may have been asked for, before the work that fills it."""
    if path:
        checked_suffix(path, suffixes)
        check_writable(path.parent)


def _remove_leftovers(path: Path) -> None:
    """Of earlier writes to this path that were killed. A file that has grown lately may be another run's."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.????????.partial"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                leftover.unlink()


def write_new_files(contents: Mapping[Path, bytes]) -> None:
    """Leave alone those that are there, which may have been edited."""
    write_files({path: content for path, content in contents.items() if not os.path.lexists(path)})


def checked_suffix(path: Path, known: Collection[str]) -> str:
    if path.suffix.lower() not in known:
        raise InputError(f"Cannot tell the format of {path}. End its name with {' or '.join(known)}.")
    return path.suffix.lower()


def check_writable(folder: Path) -> None:
    """Fail now, not after a long computation."""
    existing = next(each for each in (folder.absolute(), *folder.absolute().parents) if each.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write in {folder}: {existing} is not a folder that you may write in.")


def csv_text(table: "pd.DataFrame", header: bool = True) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""

    def as_text(cell: object) -> object:
        return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell

    safe = table.rename(columns=as_text)
    for at, kind in enumerate(safe.dtypes):
        if kind.kind == "O":
            column = safe.iloc[:, at]
            safe.isetitem(at, column.map({each: as_text(each) for each in column.unique()}).array)
    return safe.to_csv(index=False, header=header, lineterminator="\n")
