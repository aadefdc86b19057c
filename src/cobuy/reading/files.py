"""From the paths that a user names to the files behind them, unpacked."""

import glob
import gzip
import io
import mmap
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

from cobuy.errors import CobuyError
from cobuy.reading import limits
from cobuy.table import free_memory

_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".parquet", ".pq", ".jsonl", ".ndjson"}
_SUFFIXES |= {".json", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".gz", ".zip"}
_WORKBOOK_MARKS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MAY_HOLD_PASSWORD = re.compile(r"..:.*@|password=|pwd=", re.IGNORECASE | re.DOTALL)
_BLOCK = 1 << 22
_DEEPEST_PACKING = 3


@dataclass(frozen=True)
class File:
    name: str
    content: bytes | mmap.mmap
    path: Path | None = None
    is_workbook: bool = False

    @property
    def source(self) -> Path | bytes:
        """What to hand to a library."""
        return self.path or self.content[:]


def open_files(names: list[str | os.PathLike[str]]) -> Iterator[File]:
    paths = [path for name in names for path in expand(os.fspath(name))]
    for path in {path and path.resolve(): path for path in paths}.values():
        name = str(path or "standard input")
        try:
            file = _open(name, path)
            yield from _unpack(file, len(file.content))
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise CobuyError(f"Cannot read {name}: {cause}.") from None


def expand(name: str) -> list[Path | None]:
    if name == "-":
        return [None]
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's fails on a name like ~$book.xlsx)
    if name and os.path.isdir(path):  # noqa: PTH112 (Path's fails on a name that is too long)
        inside = [p for p in path.rglob("*") if p.is_file() and _is_data(p.relative_to(path))]
        if not inside:
            raise CobuyError(f"The folder {name} holds no file that cobuy reads.")
        return [*sorted(inside)]
    if name and os.path.lexists(path):
        return [path]
    if not name or not (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
        if _MAY_HOLD_PASSWORD.search(name):
            raise CobuyError("The input is no file, nor a URL such as postgresql://user@host/db.")
        raise CobuyError(f"There is no file {name!r}.")
    return [found for match in matches for found in expand(match)]


def _is_data(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "_", "~$")) for part in path.parts)
    about = path.stem.lower() in ("readme", "license", "licence")
    return path.suffix.lower() in _SUFFIXES and not hidden and not about


def _open(name: str, path: Path | None) -> File:
    if path is None:
        return File(name, _drain(sys.stdin.buffer, name, lambda: sys.maxsize))
    with path.open("rb") as stream:
        if path.is_file() and path.stat().st_size:
            return File(name, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), path)
        return File(name, _drain(stream, name, lambda: sys.maxsize))


def _drain(stream: IO[bytes] | gzip.GzipFile, name: str, packed_so_far: Callable[[], int]) -> bytes:
    whole, memory = io.BytesIO(), free_memory()
    while block := stream.read(_BLOCK):
        whole.write(block)
        limits.check_unpacked(whole.tell(), packed_so_far(), memory, name)
    return whole.getvalue()


def _unpack(file: File, outermost: int, depth: int = 0) -> Iterator[File]:
    """However it is nested, a file may unpack only in proportion to its `outermost` size."""
    magic = file.content[:4]
    if not magic.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        yield File(file.name, file.content, file.path, is_workbook=magic == b"\xd0\xcf\x11\xe0")
        return
    if depth == _DEEPEST_PACKING:
        raise CobuyError(f"{file.name} is packed too many times over. Unpack it first.")
    packed = io.BytesIO(file.content)
    if magic.startswith(b"\x1f\x8b"):
        with gzip.open(packed) as stream:
            inner = File(
                file.name, _drain(stream, file.name, lambda: min(packed.tell(), outermost))
            )
        yield from _unpack(inner, outermost, depth + 1)
        return
    with zipfile.ZipFile(packed) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(size, outermost, free_memory(), file.name)
        if _WORKBOOK_MARKS & set(archive.namelist()):
            yield File(file.name, file.content, file.path, is_workbook=True)
            return
        if not (members := sorted(m for m in archive.namelist() if _is_data(PurePath(m)))):
            raise CobuyError(f"{file.name} holds no file that cobuy reads.")
        for member in members:
            inner = File(f"{file.name}/{member}", archive.read(member))
            yield from _unpack(inner, archive.getinfo(member).compress_size, depth + 1)
