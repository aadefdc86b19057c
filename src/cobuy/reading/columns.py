"""Which column plays which role."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from cobuy.errors import CobuyError
from cobuy.ids import listed
from cobuy.options import ReadOptions
from cobuy.reading import vendors as known
from cobuy.reading.sheets import Headed, Row
from cobuy.reading.vendors import VENDORS, Vendor, plain, words

NAMEABLE = ("customer", "product", "name", "date", "quantity")
_CUSTOMER_WORDS = {*known.CUSTOMER_IDS, *known.CUSTOMER_NOUNS, *known.CUSTOMER_NAMES, *known.EMAILS}
_PRODUCT_WORDS = {*known.SKUS, *known.PRODUCT_IDS, *known.PRODUCT_NOUNS, *known.PRODUCT_NAMES}
_PRODUCT_WORDS |= known.BARCODES | known.PRODUCT_LISTS
_OTHER_WORDS = known.LOOSE_NAMES.union(*(tier for t in known.EVERYDAY.values() for tier in t))
_OTHER_WORDS |= {mark for vendor in VENDORS for mark in words(vendor.marks)}
_ALL_WORDS = _CUSTOMER_WORDS | _PRODUCT_WORDS | _OTHER_WORDS
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")


@dataclass
class Roles:
    vendor: Vendor | None
    columns: dict[str, int] = field(default_factory=dict)
    # Where one row holds several products: the roles of each group of columns.
    repeated: list[dict[str, int]] = field(default_factory=list)
    date_problem: str | None = None

    @property
    def has_products(self) -> bool:
        return bool(self.repeated) or "product" in self.columns


def named_columns(options: ReadOptions) -> dict[str, str]:
    named = {role: options.get(f"{role}_column") for role in NAMEABLE}
    return {role: str(name) for role, name in named.items() if name is not None}


def header_likeness(row: Row, options: ReadOptions) -> int:
    """How many of the cells are names of columns that cobuy knows or was told."""
    names = {plain(cell) for cell in row if len(cell) < 100}
    told = {plain(name) for name in named_columns(options).values()}
    names |= {_NUMBERED.sub(r"\1\3", name) for name in names if not name.isdigit()}
    return len(((names & _ALL_WORDS) | (names & told)) - {""})


def names_customer(cell: str) -> bool:
    return plain(cell) in _CUSTOMER_WORDS


def choose_roles(table: Headed, options: ReadOptions) -> Roles:
    return _Chooser(table, options).choose()


class _Chooser:
    def __init__(self, table: Headed, options: ReadOptions) -> None:
        self.table, self.named = table, named_columns(options)
        self.names = [plain(name) for name in table.header]
        vendor = next((v for v in VENDORS if set(words(v.marks)) & set(self.names)), None)
        self.roles = Roles(vendor)
        self.columns = self.roles.columns
        self.settled = {role for role, name in self.named.items() if not name}

    def choose(self) -> Roles:
        self._as_told()
        if self.roles.vendor:
            self._by_vendor(self.roles.vendor)
        self._customer()
        self._product()
        for role, tiers in known.EVERYDAY.items():
            if role not in self.settled and role not in self.columns:
                self._take(role, next(filter(None, map(self._among, tiers)), []))
        if self.columns.get("name") == self.columns.get("product"):
            self.columns.pop("name", None)
        return self.roles

    def _among(self, names: Collection[str]) -> list[int]:
        free = set(range(len(self.names))) - set(self.columns.values())
        return [at for at in sorted(free) if self.names[at] in names]

    def _take(self, role: str, candidates: list[int]) -> None:
        if len(candidates) > 1 and role in ("customer", "product", "quantity", "date"):
            both = " and ".join(repr(self.table.header[at]) for at in candidates[:4])
            doubt = f"In {self.table.name}, {both} could each be the {role}."
            doubt += f" Choose with --{role}-column."
            if role != "date":
                raise CobuyError(doubt)
            self.roles.date_problem = doubt
        elif candidates and role not in self.columns and role not in self.settled:
            self.columns[role] = candidates[0]

    def _as_told(self) -> None:
        for role, name in self.named.items():
            exact = [at for at, cell in enumerate(self.table.header) if name and cell == name]
            alike = [at for at, cell in enumerate(self.names) if cell and cell == plain(name)]
            if len(found := exact or alike) > 1:
                raise CobuyError(f"{self.table.name} has two columns {name!r}. Rename one.")
            if found and role == "product" and found[0] == self.columns.get("customer"):
                raise CobuyError(f"The column {name!r} cannot be both customer and product.")
            self._take(role, found)
            # A named column may be in another of the files; here nothing stands in for it.
            self.settled.add(role)

    def _by_vendor(self, vendor: Vendor) -> None:
        for role, listing in vendor.columns.items():
            found = [self.names.index(n) for n in words(listing) if n and n in self.names]
            self._take(role, found[:1])
            if not listing:
                self.settled.add(role)

    def _customer(self) -> None:
        if "customer" not in self.columns and "customer" not in self.settled:
            ids, bare = self._among(known.CUSTOMER_IDS), self._among(known.CUSTOMER_NOUNS)
            emails = self._among(known.EMAILS)
            nouns = {known.CUSTOMER_IDS[self.names[at]] for at in ids}
            bare = [at for at in bare if self.names[at] not in nouns]
            if emails or ids:
                bare = [at for at in bare if not self._holds_words(at)]
            if len(emails) > 1 and self.roles.vendor:
                emails = emails[:1]
            self._take("customer", ids + bare or emails or self._among(known.CUSTOMER_NAMES))
        if self.columns.get("email") == self.columns.get("customer"):
            self.columns.pop("email", None)
        if "customer" in self.columns and "customer" not in self.named:
            self._take("email", self._among(known.EMAILS))

    def _product(self) -> None:
        if "product" not in self.columns and "product" not in self.settled:
            ids, bare = self._among(known.PRODUCT_IDS), self._among(known.PRODUCT_NOUNS)
            nouns = {known.PRODUCT_IDS[self.names[at]] for at in ids}
            rivals = [at for at in bare if self.names[at] not in nouns] if ids else []
            rivals = [at for at in rivals if not self._holds_words(at)]
            candidates = self._among(known.SKUS) + ids + rivals or self._among(known.BARCODES)
            candidates = candidates or bare or self._among(known.PRODUCT_NAMES)
            if not candidates and self._repeated_products():
                return
            self._take("product", candidates or self._among(known.LOOSE_NAMES))
        if "product" in self.columns:
            for names in (known.PRODUCT_NAMES, known.PRODUCT_NOUNS, known.LOOSE_NAMES):
                self._take("name", self._among(names))

    def _repeated_products(self) -> bool:
        """Find numbered columns such as `Item 1 SKU`, or one column that lists products."""
        tiers = {
            "product": (known.SKUS, known.PRODUCT_IDS),
            "name": (known.PRODUCT_NAMES,),
            "cell": (known.PRODUCT_NOUNS,),
            "quantity": known.EVERYDAY["quantity"],
        }
        numbered = [
            (parts[2], (parts[1] + parts[3]).replace("productitem", "product"), at)
            for at, name in enumerate(self.names)
            if (parts := _NUMBERED.fullmatch(name))
        ]
        groups: dict[str, dict[str, int]] = {}
        for role, names in ((key, tier) for key in tiers for tier in tiers[key]):
            for number, name, at in numbered:
                if name in names:
                    groups.setdefault(number, {}).setdefault(role, at)
        self.roles.repeated = [group for group in groups.values() if set(group) != {"quantity"}]
        if not self.roles.repeated and (lists := self._among(known.PRODUCT_LISTS)):
            self.roles.repeated = [{"list": lists[0]}]
        return bool(self.roles.repeated)

    def _holds_words(self, column: int) -> bool:
        """Whether a column holds names, as ids have no spaces."""
        return any(" " in row[column] for row in self.table.sample if column < len(row))


def missing_column(role: str, table: Headed, options: ReadOptions) -> CobuyError:
    header = ", ".join(repr(name[:40]) for name in table.header[:60] if name)
    if told := named_columns(options).get(role):
        return CobuyError(f"{table.name} has no column {listed([told])}. It has {header}.")
    return CobuyError(
        f"{table.name} has no {role} column that cobuy knows. It has {header}. "
        f"If one of them is the {role}, name it with --{role}-column."
    )
