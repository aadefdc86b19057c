"""Order lines from tables under a header: one log, or orders and their lines apart."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.options import ReadOptions
from cobuy.reading.coding import Coded, code_table
from cobuy.reading.columns import Roles, choose_roles, missing_column, named_columns
from cobuy.reading.lines import Lines, as_text, is_blank
from cobuy.reading.orders import (
    OF_THE_ORDER,
    fill_from_order,
    fill_ids,
    is_nobody,
    join_orders,
    without_second_rows,
)
from cobuy.reading.packed import one_product_a_row
from cobuy.reading.sheets import Batches, Headed, whole

SECOND_ROW = "second row of a configurable product"
_SHOWN_ROLES = ("customer", "email", "product", "name", "quantity", "date", "status")


@dataclass(frozen=True)
class Log:
    table: Headed
    roles: Roles

    @staticmethod
    def of(table: Headed, options: ReadOptions) -> Log:
        return Log(table, choose_roles(table, options))

    @property
    def kind(self) -> str | None:
        has, products = self.roles.columns, self.roles.has_products
        if "customer" in has:
            return "log" if products else "orders" if "order" in has else None
        if products and "order" in has:
            return "lines"
        return "names" if "product" in has and "name" in has else None

    def load[Result](self, roles: set[str], digest: Callable[[Batches], Result]) -> Result:
        chosen = {role: at for role, at in self.roles.columns.items() if role in roles}
        repeated = sorted({at for group in self.roles.repeated for at in group.values()})

        def by_role(batch: pl.DataFrame) -> pl.DataFrame:
            columns = {role: batch[str(at)] for role, at in chosen.items()}
            columns |= {str(at): batch[str(at)] for at in repeated}
            return pl.DataFrame({name: _plain(column) for name, column in columns.items()})

        wanted = sorted({*chosen.values(), *repeated})
        return self.table.load(wanted, lambda batches: digest(map(by_role, batches)))

    def load_whole(self) -> pl.DataFrame:
        return self.load(set(self.roles.columns), whole)

    def check_alone(self, options: ReadOptions) -> None:
        told = [role for role, name in named_columns(options).items() if name]
        for role in ("customer", "product", *told):
            if role not in self.roles.columns and not (role == "product" and self.roles.repeated):
                raise missing_column(role, self.table, options)

    def lines(self, columns: dict[str, Coded], others: list[Log], second_rows: int) -> Lines:
        header, roles, logs = self.table.header, self.roles.columns, [self, *others]
        return Lines(
            columns,
            "; ".join(log.describe() for log in logs),
            {SECOND_ROW: second_rows},
            is_log=True,
            header=(header[roles["customer"]], header[roles.get("product", 0)]),
            date_problem=next(filter(None, (log.roles.date_problem for log in logs)), None),
            from_workbook=any(log.table.from_workbook for log in logs),
        )

    def describe(self) -> str:
        header, vendor = self.table.header, self.roles.vendor
        roles = [r for r in _SHOWN_ROLES if r in self.roles.columns]
        taken = [f"{role} {header[self.roles.columns[role]]!r}" for role in roles]
        if self.roles.repeated:
            taken.append(f"products {listed(header[min(g.values())] for g in self.roles.repeated)}")
        kind = {"log": "a log", "lines": "order lines", "names": "product names"}
        kind_name = kind.get(self.kind or "", "orders") + (f" from {vendor.name}" if vendor else "")
        return f"{self.table.name} as {kind_name} ({', '.join(taken)})"


def _plain(column: pl.Series) -> pl.Series:
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum, pl.Null) else column


def from_logs(
    logs: list[Log], options: ReadOptions, threads: int, with_orders: bool
) -> list[Lines]:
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

    found = [
        _streamed(log, threads, with_orders) or _mended([log], [], threads, with_orders)
        for log in of_kind["log"]
    ]
    if paired:
        found.append(_mended(of_kind["orders"], of_kind["lines"], threads, with_orders))
    for catalogue in of_kind["names"]:
        table = catalogue.load({"product", "name"}, whole)
        names = pl.DataFrame({"key": as_text(table["product"]), "name": as_text(table["name"])})
        names = names.group_by("key").agg(pl.col("name").min())
        for lines in found:
            codes, products = lines.columns["product"]
            keys = as_text(products).to_frame("key")
            named = keys.join(names, "key", "left", maintain_order="left")
            lines.columns["name"] = Coded(codes, named["name"])
        found[-1].taken += f"; {catalogue.describe()}"
    return found


def _streamed(log: Log, threads: int, with_orders: bool) -> Lines | None:
    """A log with no gaps for other columns to fill is never held in memory as text."""
    roles, spare = set(log.roles.columns), {"order", "email"}
    if log.roles.vendor or log.roles.repeated:
        return None
    wanted = roles - ({"email"} if with_orders else spare)
    columns = log.load(wanted, lambda batches: code_table(map(_flat, batches), threads))
    values = {role: column.values for role, column in columns.items()}
    has_gaps = (
        (roles & spare and is_nobody(values["customer"], None).any())
        or (
            "order" in roles and any(is_blank(values[r]).any() for r in OF_THE_ORDER if r in values)
        )
        or ("name" in roles and is_blank(values["product"]).any())
    )
    return None if has_gaps else log.lines(columns, [], 0)


def _mended(logs: list[Log], line_logs: list[Log], threads: int, with_orders: bool) -> Lines:
    def stacked(logs: list[Log]) -> pl.DataFrame:
        frames = (one_product_a_row(log.load_whole(), log.roles.repeated) for log in logs)
        return pl.concat(frames, how="diagonal_relaxed")

    frame = stacked(logs)
    if line_logs:
        frame = join_orders(frame, stacked(line_logs), logs[0].table.name)
    kept, second_rows = mend(frame, logs[0].roles, fill=not line_logs)
    kept = kept if with_orders else kept.drop("order", strict=False)
    return logs[0].lines(code_table([kept], threads), logs[1:] + line_logs, second_rows)


def mend(frame: pl.DataFrame, roles: Roles, fill: bool = True) -> tuple[pl.DataFrame, int]:
    """From whole orders to lines that stand alone. Also says how many rows were dropped."""
    frame = fill_from_order(frame) if fill and "order" in frame else frame
    frame = fill_ids(_flat(frame), roles.vendor.guest if roles.vendor else None)
    kept = without_second_rows(frame).drop("email", "parent", "kind", strict=False)
    return kept, frame.height - kept.height


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    if frame["product"].dtype in (pl.List, pl.Array):
        frame = frame.explode("product")
    for role in frame.columns:
        if role != "date" and (frame[role].dtype.is_nested() or frame[role].dtype == pl.Object):
            raise CobuyError(f"The {role} column does not hold plain values.")
    return frame
