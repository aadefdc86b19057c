"""Gathers what the page shows, and fills it in."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cobuy.hashes import sample_of
from cobuy.inspecting import inspect
from cobuy.purchases import Purchases
from cobuy.recommending.evaluation import back_test, outer_split
from cobuy.reporting import atlas
from cobuy.reporting.lookup import lookup
from cobuy.search.join import exact_join
from cobuy.search.thresholds import bar_for
from cobuy.segmenting.segments import GRAPH_CUSTOMERS, find_segments

_OFFERS, _JUDGES = 10, 5000
_COUNTED_CUSTOMERS, _COUNTED_PURCHASES = 20_000, 500_000
_EMAIL = re.compile(r"[\w.+%'-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_FOLDERS = re.compile(r"(?:^|(?<= ))[^ (]*[/\\](?:[^(']*[/\\])?")
_COLOURS = "2563eb e8590c 0c9268 c2255c 7048e8 b08000 0b8fa8 5c940d d6339c 495057 a5502a 364fc7"


@dataclass(frozen=True)
class PairCounts:
    by_percent: dict[int, int]
    customers: int  # if these are not everyone, the counts are scaled up from theirs
    scale: float


def count_by_threshold(shop: Purchases, threads: int) -> PairCounts:
    chosen = sample_of(shop.customers, _COUNTED_CUSTOMERS)
    fitting = np.count_nonzero(np.cumsum(np.diff(shop.starts)[chosen]) <= _COUNTED_PURCHASES)
    sample = shop.of_customers(chosen[: max(fitting, 200)])
    taken = len(sample.customers)
    scale = math.comb(len(shop.customers), 2) / math.comb(taken, 2) if taken > 1 else 1
    counts = {
        percent: exact_join(sample, bar_for(Fraction(percent, 100), "jaccard"), threads).count(
            threads
        )
        for percent in range(10, 101, 10)
    }
    return PairCounts({at: round(count * scale) for at, count in counts.items()}, taken, scale)


def make_page(shop: Purchases, groups: int | None, show_ids: bool, seed: int, threads: int) -> str:
    def private(value: Any) -> Any:
        """Gift cards and queries can hold addresses too."""
        found = not show_ids and isinstance(value, str) and "@" in value
        return type(value)(_EMAIL.sub("[e-mail address]", value)) if found else value

    test = back_test(outer_split(shop, None, None, seed), _OFFERS, None, seed, threads, _JUDGES)
    segments = find_segments(shop, groups, seed, threads)
    people = lookup(shop, segments.of_customer, show_ids, seed, threads)
    people["texts"] = list(map(private, people["texts"]))
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=private,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters |= {
        "number": "{:,}".format,
        "percent": lambda share: f"{share:.0%}" if share >= 0.0095 or not share else f"{share:.1%}",
        "rounded": lambda count: f"{int(float(f'{count:.2g}')):,}",
        "log": math.log1p,
        "without_folders": lambda taken: _FOLDERS.sub("", taken),
    }
    return templates.get_template("page.html").render(
        read=inspect(shop),
        segments=segments,
        discs=atlas.draw(segments),
        atlas=atlas,
        colours=_COLOURS.split(),
        graph_customers=GRAPH_CUSTOMERS,
        pairs=count_by_threshold(shop, threads),
        test=test,
        offers=_OFFERS,
        people=people,
        show_ids=show_ids,
    )
