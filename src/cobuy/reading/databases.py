"""The result of a query."""

import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from cobuy.errors import CobuyError, need_extra
from cobuy.reading.sheets import Headed, typed_table

_URL = re.compile(r"([A-Za-z][A-Za-z0-9]+)(?:\+\w+)?://(.*)", re.DOTALL)
_DATABASES = ("postgresql", "postgres", "redshift", "mysql", "mssql", "oracle", "sqlite")


def is_url(source: object) -> bool:
    return isinstance(source, str) and bool(_URL.fullmatch(source))


def run_query(url: str, query: str | None) -> Headed:
    parts = _URL.fullmatch(url)
    assert parts
    scheme, rest = parts[1].lower(), parts[2]
    # Messages name only the kind of database, since any other part of a URL may hold a secret.
    name = f"the {scheme} database"
    if scheme not in _DATABASES:
        raise CobuyError(
            f"cobuy reads files and {', '.join(_DATABASES)} URLs, but no {scheme} URL. "
            "For hdfs:// and the like, say --engine spark."
        )
    if not query:
        raise CobuyError('A database needs a query, such as --query "SELECT * FROM order_lines".')
    need_extra("db", "Reading a database", "connectorx")
    import connectorx

    if scheme == "sqlite":
        rest = str(_sqlite_file(rest))
    try:
        rows = connectorx.read_sql(f"{scheme}://{rest}", query.rstrip("; \n"), return_type="arrow")
        return typed_table(name, pl.DataFrame(rows).lazy())
    except BaseException as error:  # the connector's panics are no Exception
        if isinstance(error, KeyboardInterrupt | SystemExit | MemoryError):
            raise
        cause = _without_secrets(" ".join(str(error).split()), rest)
    raise CobuyError(f"Cannot read {name}: {cause}")


def _sqlite_file(written: str) -> Path:
    """Tools differ on whether sqlite:///shop.db is in this folder or at the root."""
    for path in (Path(written), Path(written.removeprefix("/"))):
        if path.is_file():
            return path.resolve()
    raise CobuyError(f"There is no SQLite file {written.partition('?')[0]!r}.")


def _without_secrets(message: str, address: str) -> str:
    passwords = [address.rpartition("@")[0].partition(":")[2]]
    passwords += re.findall(r"(?:password|pwd)=([^&;]*)", address, re.IGNORECASE)
    # A password with a bare @, / or # is cut there, and a piece of it may come back as a host.
    pieces = [piece for password in passwords for piece in re.split("[@/#?:]", password)]
    for secret in filter(None, [*passwords, *map(unquote, passwords), *pieces]):
        message = message.replace(secret, "***")
    return message
