"""Order lines from tables under a header: one log, or orders and their lines apart."""

from dataclasses import dataclass

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.options import ReadOptions
from cobuy.reading import vendors
from cobuy.reading.columns import Roles, choose_roles, missing_column, named_columns
from cobuy.reading.lines import Lines, as_text, is_blank
from cobuy.reading.packed import one_product_a_row
from cobuy.reading.sheets import Headed

_OF_THE_ORDER = ("customer", "email", "date", "status", "cancelled")
_SHOWN_ROLES = ("customer", "email", "product", "name", "quantity", "date", "status")


@dataclass(frozen=True)
class Log:
    table: Headed
    roles: Roles

    @staticmethod
    def of(table: Headed, options: ReadOptions) -> "Log":
        return Log(table, choose_roles(table, options))

    @property
    def kind(self) -> str | None:
        has, products = self.roles.columns, self.roles.has_products
        if "customer" in has:
            return "log" if products else "orders" if "order" in has else None
        if products and "order" in has:
            return "lines"
        return "names" if "product" in has and "name" in has else None

    def load(self, roles: set[str]) -> pl.DataFrame:
        chosen = {role: at for role, at in self.roles.columns.items() if role in roles}
        repeated = sorted({at for group in self.roles.repeated for at in group.values()})
        frame = self.table.load(sorted({*chosen.values(), *repeated}))
        return frame.select(
            *(pl.col(str(at)).alias(role) for role, at in chosen.items()), *map(str, repeated)
        ).cast({pl.Categorical: pl.String, pl.Enum: pl.String, pl.Null: pl.String})

    def describe(self) -> str:
        header, vendor = self.table.header, self.roles.vendor
        roles = [r for r in _SHOWN_ROLES if r in self.roles.columns]
        taken = [f"{role} {header[self.roles.columns[role]]!r}" for role in roles]
        if self.roles.repeated:
            taken.append(f"products {listed(header[min(g.values())] for g in self.roles.repeated)}")
        kind = {"log": "a log", "lines": "order lines", "names": "product names"}
        kind_name = kind.get(self.kind or "", "orders") + (f" from {vendor.name}" if vendor else "")
        return f"{self.table.name} as {kind_name} ({', '.join(taken)})"


def from_logs(logs: list[Log], options: ReadOptions) -> list[Lines]:
    of_kind = {
        kind: [log for log in logs if log.kind == kind]
        for kind in ("log", "orders", "lines", "names", None)
    }
    paired = bool(of_kind["orders"] and of_kind["lines"])
    strays = of_kind[None] + ([] if paired else of_kind["lines"] + of_kind["orders"])
    for stray in strays or ([] if paired or of_kind["log"] else of_kind["names"]):
        role = "product" if "customer" in stray.roles.columns else "customer"
        raise missing_column(role, stray.table, options)
    for role, name in named_columns(options).items():
        if name and logs and not any(role in log.roles.columns for log in logs):
            raise missing_column(role, logs[0].table, options)

    found = [_tidy(_load_log(log), [log]) for log in of_kind["log"]]
    if paired:
        joined = _join(of_kind["orders"], of_kind["lines"])
        found.append(_tidy(joined, of_kind["orders"] + of_kind["lines"]))
    for catalogue in of_kind["names"]:
        names = catalogue.load({"product", "name"})
        names = names.select(key=as_text(names, "product"), name=as_text(names, "name"))
        names = names.group_by("key").agg(pl.col("name").min())
        for lines in found:
            frame = lines.frame.drop("name", strict=False)
            frame = frame.with_columns(key=as_text(frame, "product"))
            lines.frame = frame.join(names, "key", "left").drop("key")
        found[-1].taken += f"; {catalogue.describe()}"
    return found


def _load_log(log: Log) -> pl.DataFrame:
    """Orders and addresses are loaded only if there are gaps for them to fill."""
    roles, spare = set(log.roles.columns), {"order", "email"}
    frame = log.load(roles if log.roles.vendor else roles - spare)
    if not log.roles.vendor and roles & spare and _has_gaps(frame):
        frame = log.load(roles)
    return _fill_from_order(frame) if "order" in frame else frame


def _has_gaps(frame: pl.DataFrame) -> bool:
    if any(frame[role].null_count() for role in _OF_THE_ORDER if role in frame):
        return True
    if frame.schema["customer"] != pl.String:
        return bool(frame.select(is_blank(frame, "customer").any()).item())
    return _nobody(frame["customer"].rle().struct.field("value"), None).any()


def _nobody(customers: pl.Series, guest: str | None) -> pl.Series:
    marks = ["", *vendors.MISSING, *vendors.GUESTS, *([guest, f"{guest}.0"] if guest else [])]
    written = customers.cast(pl.String).str.strip_chars().str.to_lowercase()
    return written.is_in(marks).fill_null(True)


def _fill_from_order(frame: pl.DataFrame) -> pl.DataFrame:
    """An order's later lines often leave its cells empty."""
    roles = [role for role in _OF_THE_ORDER if role in frame]
    order = as_text(frame, "order")
    filled = []
    for role in roles:
        if frame.select(is_blank(frame, role).any()).item():
            cell = pl.when(~is_blank(frame, role)).then(role)
            agreed = order.is_not_null() & (cell.min().over(order) == cell.max().over(order))
            filled.append(cell.fill_null(pl.when(agreed).then(cell.min().over(order))).alias(role))
    return frame.with_columns(filled)


def _join(orders: list[Log], lines: list[Log]) -> pl.DataFrame:
    def stack(logs: list[Log]) -> pl.DataFrame:
        frames = [_unpacked(log.load(set(log.roles.columns)), log) for log in logs]
        return pl.concat(frames, how="diagonal_relaxed")

    heads, items = stack(orders), stack(lines)
    if not heads.schema["order"] == items.schema["order"] == pl.Int64:
        heads = heads.with_columns(as_text(heads, "order").str.strip_suffix(".0").alias("order"))
        items = items.with_columns(as_text(items, "order").str.strip_suffix(".0").alias("order"))
    own = [role for role in _OF_THE_ORDER if role in heads]
    heads = heads.select("order", *own).drop_nulls("order").unique()
    if (twice := heads.filter(pl.col("order").is_duplicated())).height:
        raise CobuyError(
            f"Order {listed([twice['order'].min()])} is in {orders[0].table.name} twice, with "
            "different details, so its lines cannot be given to one customer."
        )
    return items.drop(own, strict=False).join(heads, "order", "left")


def _unpacked(frame: pl.DataFrame, log: Log) -> pl.DataFrame:
    return one_product_a_row(frame, log.roles.repeated) if log.roles.repeated else frame


def _says(cells: pl.Series, words: set[str]) -> pl.Series:
    cells = cells.cast(pl.String)
    meant = [cell for cell in cells.unique().drop_nulls() if vendors.plain(cell) in words]
    return cells.is_in(pl.Series(meant, dtype=pl.String).implode()).fill_null(False)


def _tidy(frame: pl.DataFrame, logs: list[Log]) -> Lines:
    first = logs[0]
    frame = _unpacked(frame, first) if len(logs) == 1 else frame
    if frame.schema["product"].is_nested():
        frame = frame.explode("product")
    for role in ("customer", "product"):
        if frame.schema[role].is_nested() or frame.schema[role] == pl.Object:
            raise CobuyError(f"The {role} column of {first.table.name} does not hold plain ids.")

    guest = first.roles.vendor.guest if first.roles.vendor else None
    if (guest or "email" in frame) and (nobody := _nobody(frame["customer"], guest)).any():
        customer = pl.when(~nobody).then("customer")
        if "email" in frame and frame["email"].filter(nobody).is_not_null().any():
            customer = pl.when(nobody).then(as_text(frame, "email"))
            customer = customer.otherwise(as_text(frame, "customer"))  # type: ignore[assignment]
        frame = frame.with_columns(customer=customer)
    if "name" in frame and frame.select(is_blank(frame, "product").any()).item():
        named = is_blank(frame, "product") & ~is_blank(frame, "name")
        if frame.select(named.any()).item():
            frame = frame.with_columns(product=as_text(frame, "product").fill_null(pl.col("name")))

    cancelled = [~is_blank(frame, "cancelled")] if "cancelled" in frame else []
    if "status" in frame:
        cancelled.append(pl.lit(_says(frame["status"], vendors.CANCELLED)))
    flags = {"cancelled": pl.any_horizontal(cancelled)} if cancelled else {}
    if "event" in frame:
        flags["refund"] = pl.lit(_says(frame["event"], vendors.REFUNDS))
    frame, rows = frame.with_columns(**flags), frame.height
    if "parent" in frame:
        frame = frame.filter(_nobody(frame["parent"], "0"))
    elif "kind" in frame:
        frame = frame.filter(~_says(frame["kind"], {"configurable"}))

    header, columns = first.table.header, first.roles.columns
    return Lines(
        frame.drop("email", "order", "status", "event", "parent", "kind", strict=False),
        "; ".join(log.describe() for log in logs),
        {"second row of a configurable product": rows - frame.height},
        is_log=True,
        header=(header[columns["customer"]], header[columns.get("product", 0)]),
        date_problem=next(filter(None, (log.roles.date_problem for log in logs)), None),
        from_workbook=any(log.table.from_workbook for log in logs),
    )
