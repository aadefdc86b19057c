"""The few settings of the default model."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from cobuy.errors import CobuyError, whole_number
from cobuy.writing.files import replacing

HALF_LIVES = (7, 14, 28)


@dataclass(frozen=True)
class Settings:
    """Of the default model. `cobuy.fit` chooses them, unless it is given some."""

    neighbours: int = 300  # how many similar customers vote
    power: float = 1.5  # a vote is their similarity to this power
    damping: float = 0.2  # votes are divided by a product's buyers to this power
    links: float = 0.0  # the share of products that are bought with the customer's own
    ridge: float = 0.0  # above 0, votes are fitted to the basket, and this holds the fit back
    rarity: float = 0.0  # how much more a rare product counts in that fit
    trend: float = 0.5  # the power of how well a product sells now
    half_life: int = 14  # "now": the days in which a purchase loses half its weight

    def __post_init__(self) -> None:
        whole_number("neighbours", self.neighbours)
        if self.half_life not in HALF_LIVES:
            raise CobuyError(f"The setting half_life must be one of {HALF_LIVES}.")
        for name, value in asdict(self).items():
            most = 1e6 if name in ("neighbours", "ridge", "half_life") else 10
            if not isinstance(value, int | float) or math.isnan(value) or not 0 <= value <= most:
                raise CobuyError(
                    f"The setting {name} must be from 0 to {most:,.0f}, not {value!r}."
                )

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in asdict(self).items())

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(json.dumps(asdict(self), indent=2).encode() + b"\n")


type Given = Settings | Mapping[str, float] | str | os.PathLike[str]


def as_settings(given: Given) -> Settings:
    if isinstance(given, Settings):
        return given
    try:
        values = given if isinstance(given, Mapping) else json.loads(Path(given).read_bytes())
        return Settings(**values)
    except OSError as error:
        raise CobuyError(f"Cannot read {given}: {error.strerror}.") from None
    except TypeError, json.JSONDecodeError, UnicodeError:
        names = ", ".join(asdict(Settings()))
        raise CobuyError(f"Settings are a JSON object with the keys {names}.") from None
