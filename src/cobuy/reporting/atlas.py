"""The map of segments: a disc for each, and a dot for each of some customers."""

from dataclasses import dataclass

import numpy as np

from cobuy.hashes import sample_of
from cobuy.kernels.arrays import Array
from cobuy.segmenting.segments import Segments

WIDTH, HEIGHT, MOST_DOTS = 640, 420, 2500
_GAP, _STEPS = 0.02, 300


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float
    dots: str  # an SVG path


def draw(segments: Segments) -> list[Disc]:
    """A customer who fits less clearly lies nearer the rim, towards their second-best segment."""
    if not segments.each:
        return []
    sizes = np.array([segment.size for segment in segments.each])
    radii = np.sqrt(np.maximum(sizes / sizes.sum(), 0.005))
    centres, radii = _framed(_packed(_by_likeness(segments), radii), radii)
    shown, random = sample_of(segments.ids, MOST_DOTS), np.random.default_rng(0)
    discs = []
    for place, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
        own = shown[segments.of_customer[shown] == place]
        own = own[np.argsort(-segments.margin[own], kind="stable")]
        depth = np.sqrt((np.arange(len(own)) + 1) / (len(own) + 1))
        towards = np.angle(centres[segments.runner_up[own]] - centre)
        angles = random.vonmises(towards, depth * (len(radii) > 1))
        dots = centre + (radius - 3) * depth * np.exp(1j * angles)
        path = "".join(f"M{dot.real:.0f} {dot.imag:.0f}h0" for dot in dots)
        discs.append(Disc(round(centre.real, 1), round(centre.imag, 1), round(radius, 1), path))
    return discs


def _by_likeness(segments: Segments) -> Array:
    """Classical scaling of the Hellinger distances between segments, as complex numbers."""
    rows = segments.counts.multiply(1 / segments.counts.sum(axis=1)[:, None]).sqrt()
    count = rows.shape[0]
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(centring @ (rows @ rows.T).toarray() @ centring)
    axes = (vectors * np.sqrt(np.abs(values)))[:, ::-1]
    points = axes[:, 0] + 1j * axes[:, min(1, count - 1)] * (count > 2)
    # Segments that are all equally far apart would land on one spot.
    return np.asarray(points / (np.abs(points).max() or 1) + 0.01 * np.exp(2.4j * np.arange(count)))


def _packed(centres: Array, radii: Array) -> Array:
    """Draw the discs together, more so from above and below, and push apart any that overlap."""
    centres, needed = centres * 2, radii[:, None] + radii + 2 * _GAP
    np.fill_diagonal(needed, 0)
    for step in range(_STEPS):
        pull = 0.02 * max(1 - 1.2 * step / _STEPS, 0)
        centres = centres - pull * (0.4 * centres.real + 1j * centres.imag)
        between = centres[:, None] - centres
        overlap = np.maximum(needed - np.abs(between), 0)
        centres = centres + 0.4 * (overlap * np.exp(1j * np.angle(between))).sum(axis=1)
    return centres


def _framed(centres: Array, radii: Array) -> tuple[Array, Array]:
    sides = np.array([centres.real, centres.imag])
    low, high = (sides - radii).min(axis=1), (sides + radii).max(axis=1)
    scale = ((np.array([WIDTH, HEIGHT]) - 8) / (high - low)).min()
    middle = complex(*(low + high) / 2)
    return (centres - middle) * scale + complex(WIDTH, HEIGHT) / 2, radii * scale
