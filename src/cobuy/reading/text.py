"""From bytes in any usual encoding to UTF-8 with plain line ends."""

import codecs
import mmap
import re

import chardet
import numpy as np

from cobuy.errors import CobuyError
from cobuy.reading import limits
from cobuy.reading.files import File

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp932", *(f"cp125{digit}" for digit in range(9))]
_WESTERN = "Windows-1252"
_BLOCK = 1 << 18
_LONE_RETURN = re.compile(rb"\r[^\n]")


def as_utf8(file: File, encoding: str | None) -> File:
    _check_line_length(file)
    encoding = encoding or _likeliest_encoding(file)
    if isinstance(file.content, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        file.content.madvise(mmap.MADV_DONTNEED)  # Polars maps the file again for itself
    if not encoding:
        raise CobuyError(f"{file.name} is a binary file, of a kind that cobuy does not read.")
    try:
        plain = codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig")
        if plain and not _LONE_RETURN.search(file.content[:_BLOCK]):
            return file
        text = codecs.decode(memoryview(file.content), encoding)
    except LookupError:
        raise CobuyError(f"Unknown encoding {encoding!r}.") from None
    except UnicodeError:
        raise wrong_encoding(file, encoding) from None
    name = file.name if plain else f"{file.name} (in {encoding})"
    return File(name, re.sub("\r+\n?", "\n", text).encode())


def wrong_encoding(file: File, encoding: str = "UTF-8") -> CobuyError:
    return CobuyError(f"Part of {file.name} is not {encoding}. Name its encoding with --encoding.")


def head_of(file: File) -> str:
    """The first whole lines."""
    end = file.content.find(b"\n", _BLOCK)
    return file.content[: end + 1 if end >= 0 else None].decode("utf-8-sig", "replace")


def _likeliest_encoding(file: File) -> str | None:
    """A few accents fit several code pages, and then the commonest is the best guess."""
    guesses = chardet.detect_all(_evidence(file), True, include_encodings=_ENCODINGS)
    best = max(guesses, key=lambda g: g["confidence"] * (2 if g["encoding"] == _WESTERN else 1))
    return best["encoding"]


def _evidence(file: File) -> bytes:
    """The first stretch that is not plain ASCII, since only that tells encodings apart."""
    data = np.frombuffer(file.content, np.uint8)
    blocks = (at for at in range(0, len(data), _BLOCK) if data[at : at + _BLOCK].max() > 127)
    start = next(blocks, 0)
    if b"\0" in file.content[:64]:
        return file.content[:_BLOCK]
    start += int((data[start : start + _BLOCK] > 127).argmax()) if len(data) else 0
    start = max(file.content.rfind(b"\n", 0, start) + 1, start - 1000)
    return file.content[start : start + _BLOCK]


def _check_line_length(file: File) -> None:
    start = 0
    while (stop := start + limits.LINE_BYTES) < len(file.content):
        last = file.content.rfind(b"\n", start, stop + 1)
        last = last if last >= 0 else file.content.rfind(b"\r", start, stop + 1)
        if last < 0:
            raise CobuyError(
                f"{file.name} has a line of over {limits.LINE_BYTES >> 20} MB, the limit."
            )
        start = last + 1
