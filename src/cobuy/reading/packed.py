"""Order lines from rows that hold several products, in numbered columns or in one cell."""

import polars as pl

from cobuy.reading.lines import as_text

_FIELD = r"(?i)(?:^|\|)\s*{}\s*:([^|]*)"
_HAS_FIELDS = r"(?i)(?:^|\|)\s*(?:name|sku|product_id)\s*:"
_COUNT_BEFORE = r"^(-?\d+)\s*(?:×\s*|x\s+)"
_COUNT_AFTER = r"\s+[×x]\s*(-?\d+)$"
_BREAK = "\x1e"


def one_product_a_row(frame: pl.DataFrame, groups: list[dict[str, int]]) -> pl.DataFrame:
    """An order that holds no product keeps one row, so that it is counted."""
    if not groups:
        return frame
    numbered = [str(column) for group in groups for column in group.values()]
    orders = frame.drop(numbered).with_row_index("row")
    items = pl.concat([_items(frame, group) for group in groups])
    items = items.with_columns(pl.col("product").fill_null(pl.col("name"))).drop_nulls("product")
    if (items["name"].is_null() | (items["name"] == items["product"])).all():
        items = items.drop("name")
    return orders.drop("quantity", strict=False).join(items, "row", "left").drop("row")


def _items(frame: pl.DataFrame, group: dict[str, int]) -> pl.DataFrame:
    nothing = pl.lit(None, pl.String)
    if "list" in group:
        column = frame[str(group["list"])].alias("cell")
        items = pl.DataFrame(column if column.dtype.is_nested() else _split(column.cast(pl.String)))
        items = items.with_row_index("row").explode("cell")
        items = items.with_columns(as_text(items["cell"]).alias("cell"))
    else:
        cells = {role: as_text(frame[str(column)]) for role, column in group.items()}
        items = frame.select(**cells).with_row_index("row")
    absent = {"cell", "product", "name", "quantity"} - set(items.columns)
    items = items.with_columns(nothing.alias(role) for role in absent)

    cell = pl.col("cell")

    def field(key: str) -> pl.Expr:
        return cell.str.extract(_FIELD.format(key)).str.strip_chars().replace("", None)

    bare: pl.Expr = pl.when(~cell.str.contains(_HAS_FIELDS)).then(cell)
    count = bare.str.extract(_COUNT_BEFORE)
    if "list" in group and items["cell"].str.contains(_COUNT_AFTER).all():
        count, bare = bare.str.extract(_COUNT_AFTER), bare.str.replace(_COUNT_AFTER, "")
    return items.select(
        "row",
        product=pl.coalesce("product", field("sku")),
        name=pl.coalesce("name", field("name"), bare.str.replace(_COUNT_BEFORE, "")),
        quantity=pl.coalesce("quantity", field("quantity"), count),
    )


def _split(cells: pl.Series) -> pl.Series:
    """Split on the strongest sign that occurs, since names may hold the weaker ones."""
    if cells.str.contains(_HAS_FIELDS).any():
        marked = cells.str.replace_all(r"[;\n]\s*((?:id|name|product_id|sku):)", _BREAK + "$1")
    elif cells.str.contains(_COUNT_BEFORE).all():
        marked = cells.str.replace_all(r"[,;|\n]\s*(-?\d+\s*(?:×|x\s))", _BREAK + "$1")
    else:
        sign = next((s for s in "\n|;" if cells.str.contains(s, literal=True).any()), ",")
        marked = cells.str.replace_all(sign, _BREAK, literal=True)
    return marked.str.split(_BREAK)
