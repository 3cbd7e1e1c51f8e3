"""Whether two classes are one texture: a logistic regression on how they differ and how they meet."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg.arrays import Array, Bools, Doubles, Floats, Ints
from texseg.clustering.students import Students
from texseg.features.gabor import DEFAULT_BANK, feature_count
from texseg.pipelines.auto.field import FREEDOM, Field, covariances_of

# For grey images and for all others. They are the output of `python -m benchmarks.fit_likeness`: run it again after
# changing a cue or the search.
WEIGHTS = {
    "bias": (-8.74, 7.37),
    "distance": (-3.28, -3.49),
    "slope": (-0.93, -0.99),
    "grain": (-0.46, -0.26),
    "spread": (-4.22, -1.57),
    "size": (-1.01, -2.63),
    "share": (-2.40, -1.16),
    "contact": (5.33, 0.04),
    "enclosure": (-2.66, 6.22),
    "sharpness": (-0.94, -0.23),
    "misfit": (-8.68, -7.29),
}

_PRIOR_BLOCKS = 100
_SHADING = 0.4  # the deviation of one texture's lightness from place to place: ten grey levels
_FAR = 30  # the squared distance beyond which more tells little
_SHORT_BORDER = 2  # in sides of a block; what is measured along so short a border is half believed
_SHARP_STEP = 0.75  # the share of their difference that lies between the blocks where two textures meet
_THIN = 0.6  # the share of a class's blocks that lie on its border
_ENERGIES = DEFAULT_BANK.filters


@dataclass(frozen=True)
class Pairs:
    """Pairs of classes, and the evidence on each."""

    first: Array
    second: Array
    cues: dict[str, Doubles]
    has_rim: Bools
    """Whether they touch, and one is too thin for a texture: it is the filters' response to an edge."""
    in_colour: bool

    @property
    def log_odds(self) -> Doubles:
        odds = np.asarray(sum(both[self.in_colour] * self.cues[name] for name, both in WEIGHTS.items()))
        # A rim joins its likeliest neighbour, but only just: a caller who asks for more detail keeps it.
        return np.where(self.has_rim & (odds < 1), 1 / (2 - np.minimum(odds, 1)), odds)


@dataclass(frozen=True)
class _Borders:
    """Each side that two blocks of different classes share. The block of the lower class comes first."""

    blocks: Array
    """Shape (2, sides)."""
    keys: Array
    """The first block's class times `count`, plus the second's."""
    count: int

    @classmethod
    def of(cls, field: Field, labels: Ints, count: int) -> Self:
        blocks = field.sides[:, labels[field.sides[0]] != labels[field.sides[1]]]
        blocks = np.where(labels[blocks[0]] < labels[blocks[1]], blocks, blocks[::-1])
        return cls(blocks, labels[blocks[0]] * count + labels[blocks[1]], count)

    def total(self, values: Array | None = None) -> Array:
        """The sum of a value for each side, or else their number, of shape (lower class, higher class)."""
        return np.bincount(self.keys, values, self.count**2).reshape(self.count, self.count)

    def steps(self, points: Floats, pairs: tuple[Array, ...], directions: Doubles) -> Array:
        """For each of `pairs`, the sum of the steps across its border along its own direction."""
        table = np.zeros((self.count, self.count, points.shape[1]), np.float32)
        table[pairs] = directions
        steps = points[self.blocks[0]] - points[self.blocks[1]]
        return np.asarray(self.total(np.einsum("ij,ij->i", steps, table.reshape(self.count**2, -1)[self.keys]))[pairs])


def likely_pairs(field: Field, labels: Ints) -> Pairs:
    """The pairs of classes, of two or more, that are worth weighing."""
    moments = field.moments(labels)
    sizes, means, covariances = moments.sizes, moments.means, covariances_of(moments, _PRIOR_BLOCKS)
    borders = _Borders.of(field, labels, len(sizes))
    lengths = borders.total()
    on_border = np.flatnonzero(np.bincount(borders.blocks.ravel()))
    is_thin = np.bincount(labels[on_border], minlength=len(sizes)) > _THIN * sizes
    rims = (lengths > 0) & (is_thin[:, None] | is_thin)
    pair = first, second = np.nonzero(_shortlist(means, covariances.mean(axis=0), lengths > 0) | rims)

    gaps, within = means[first] - means[second], (covariances[first] + covariances[second]) / 2
    within[:, _ENERGIES, _ENERGIES] += _SHADING**2
    directions = np.linalg.solve(within, gaps[..., None])[..., 0]
    squares = (directions * gaps).sum(axis=1) + 0.01
    distance = np.log(squares / (1 + squares / _FAR))
    by_frequency = gaps[:, :_ENERGIES].reshape(len(gaps), -1, DEFAULT_BANK.angles).mean(axis=2)

    length, perimeters = lengths[pair], lengths.sum(axis=0) + lengths.sum(axis=1)
    size = sizes[first] * sizes[second] / (sizes[first] + sizes[second])
    misfits = np.zeros(len(labels), np.float32)
    misfits[on_border] = _misfits(field.points[on_border], labels[on_border], Students.of(means, covariances, FREEDOM))
    steps = borders.steps(field.points, pair, directions / (_SHARP_STEP * squares[:, None]))
    cues = {
        "bias": np.ones(len(first)),
        # How far apart they are, beside how much each varies; shading changes neither slope nor grain of a spectrum.
        "distance": distance,
        "slope": np.log(by_frequency.var(axis=1) + 0.002),
        "grain": np.log((by_frequency[:, -1] - by_frequency[:, -2]) ** 2 + 0.002),
        "spread": np.log(np.diagonal(within, axis1=1, axis2=2)[:, :_ENERGIES].mean(axis=1) + 0.003),
        # A small class differs by chance.
        "size": np.log(size),
        "share": np.log(size * sizes.sum() / (sizes @ sizes)),
        # Parts of one texture interlock and shade into each other. Two textures meet in a step that fits neither.
        "contact": np.log1p(length / np.sqrt(np.minimum(sizes[first], sizes[second]))),
        "enclosure": length / (np.minimum(perimeters[first], perimeters[second]) + 1),
        "sharpness": np.log(np.maximum((steps + _SHORT_BORDER) / (length + _SHORT_BORDER), 0.05)) * distance,
        "misfit": borders.total(misfits[borders.blocks].max(axis=0))[pair] / (length + _SHORT_BORDER),
    }
    return Pairs(first, second, cues, rims[pair], in_colour=gaps.shape[1] > feature_count(DEFAULT_BANK, 1))


def _shortlist(means: Doubles, covariance: Doubles, touching: Bools) -> Bools:
    """About two pairs for each class: the nearest, where those that touch count as half as far."""
    first, second = np.triu_indices(len(means), 1)
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), means.T).T
    distances = np.linalg.norm(whitened[first] - whitened[second], axis=1) / (1 + touching[first, second])
    kept = np.argsort(distances, kind="stable")[: 2 * len(means) + 10]
    listed = np.zeros_like(touching)
    listed[first[kept], second[kept]] = True
    return listed


def _misfits(points: Floats, labels: Ints, textures: Students) -> Floats:
    """The log of each block's squared distance from its class: about 0, and more where it holds two textures."""
    squares = np.empty(len(points), np.float32)
    for label, (mean, whitener) in enumerate(zip(textures.means, textures.whiteners, strict=True)):
        members = np.flatnonzero(labels == label)
        errors = (points.take(members, axis=0) - mean) @ whitener.T
        squares[members] = np.einsum("ij,ij->i", errors, errors)
    return np.asarray(np.log(squares / points.shape[1] + 0.01), np.float32)
