"""The evidence on whether two classes are one texture: how they differ, how they lie, and how they meet."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Bools, Doubles, Floats, Ints
from texseg.clustering.students import Students
from texseg.features.gabor import DEFAULT_BANK
from texseg.pipelines.auto.field import FREEDOM, covariances_of
from texseg.pipelines.auto.partition import Partition
from texseg.pipelines.auto.seams import Borders, Seams

Cues = dict[str, Array]
"""By name, a value for each pair of classes."""

_PRIOR_BLOCKS = 100
_SHADING = 0.4  # the deviation of one texture's lightness from place to place: ten grey levels
_SHORT_BORDER = 2  # in sides of a block; what is measured along so short a border is half believed
_THIN = 0.6  # the share of a class's blocks that lie on its border
_ENERGIES = DEFAULT_BANK.filters


@dataclass(frozen=True)
class Pairs:
    """Pairs of classes, and the evidence on each."""

    small: Array
    large: Array
    cues: Cues
    has_rim: Bools
    """Whether they touch, and one is too thin for a texture: it is the filters' response to an edge."""


def likely_pairs(partition: Partition) -> Pairs:
    """The pairs of classes, of two or more, that are worth weighing."""
    field, labels = partition.field, partition.labels
    sizes, means = partition.points.sizes, partition.points.means
    covariances = covariances_of(partition.points, _PRIOR_BLOCKS)
    textures = Students.of(means, covariances, FREEDOM)
    seams = Seams(partition)
    on_border = np.flatnonzero(np.bincount(seams.blocks.ravel()))
    thinness = np.bincount(labels[on_border], minlength=len(sizes)) / sizes
    rims = (seams.lengths > 0) & ((thinness > _THIN)[:, None] | (thinness > _THIN))
    first, second = np.nonzero(np.triu(_shortlist(means, covariances.mean(axis=0), seams.lengths) | rims, 1))
    pair = small, large = tuple(np.where(sizes[first] <= sizes[second], (first, second), (second, first)))

    borders = seams.between(small, large)
    misfits = np.zeros(len(labels), np.float32)
    misfits[on_border] = _misfits(field.points[on_border], labels[on_border], textures)
    differences, axes = _differences(partition, pair, covariances)
    cues = {
        **differences,
        **_spectra(means, pair, np.diagonal(covariances, axis1=1, axis2=2)),
        **_layout(partition, pair, seams.lengths),
        **_meeting(partition, borders, axes, misfits),
        **_course(borders, field.places * np.float32(np.sqrt(len(labels)))),
        **_rivals(differences["distance"], pair, borders.lengths),
        "small thinness": thinness[small],
        "large thinness": thinness[large],
    }
    return Pairs(small, large, cues, rims[pair])


def _shortlist(means: Doubles, covariance: Doubles, lengths: Array) -> Bools:
    """The nearest pairs, where those that touch count as half as far, and each class with its chief neighbour."""
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), means.T).T
    distances = np.linalg.norm(whitened[:, None] - whitened, axis=2) / (1 + (lengths > 0))
    np.fill_diagonal(distances, np.inf)
    listed = (lengths > 0) & (lengths == lengths.max(axis=0))
    listed.ravel()[np.argsort(distances, axis=None, kind="stable")[: 3 * len(means) + 24]] = True
    return np.asarray(listed | listed.T)


def _differences(partition: Partition, pair: tuple[Array, ...], covariances: Doubles) -> tuple[Cues, Floats]:
    """How far apart they are beside how much each varies, and the axes along which their means are 1 apart."""
    (small, large), means = pair, partition.points.means
    gaps, within = means[small] - means[large], (covariances[small] + covariances[large]) / 2
    within[:, _ENERGIES, _ENERGIES] += _SHADING**2
    # More light raises every log energy alike, each log variance twice as much, and the means in proportion.
    light, channels = np.ones_like(gaps), (means.shape[1] - _ENERGIES) // 2
    light[:, _ENERGIES:] = (means[small] + means[large])[:, _ENERGIES:] / 2 + partition.field.origin[_ENERGIES:]
    light[:, -channels:] = 2
    directions, lit = np.moveaxis(np.linalg.solve(within, np.stack([gaps, light], axis=2)), 2, 0)
    squares = _dot(directions, gaps) + 0.01
    axes = directions / squares[:, None]

    cues = {
        "distance": np.log(squares),
        "distance in even light": np.log(squares + 0.05 - _dot(lit, gaps) ** 2 / _dot(lit, light)),
        "channels": np.full(len(gaps), np.log(min(channels, 4))),
    }
    # What is left of a class's variation after blurring is a drift, which may carry on into the other class.
    for kind, moments in (("scatter", partition.points), ("drift", partition.blurred)):
        own = moments.scatters / moments.sizes[:, None, None]
        for name, classes in (("small", small), ("large", large)):
            variances = _dot((own[classes] @ axes[..., None])[..., 0], axes)
            cues[f"{name} {kind}"] = np.log(np.maximum(variances, 0) + 1e-3)
    return cues, axes.astype(np.float32)


def _spectra(means: Doubles, pair: tuple[Array, ...], variances: Doubles) -> Cues:
    """In what they differ, and in what they vary. Shading changes neither the slope nor the grain of a spectrum."""
    (small, large), channels = pair, (means.shape[1] - _ENERGIES) // 2
    gaps, within = means[small] - means[large], (variances[small] + variances[large]) / 2
    energies = gaps[:, :_ENERGIES].reshape(len(gaps), -1, DEFAULT_BANK.angles)
    by_frequency = energies.mean(axis=2)
    ratios = np.log(variances[small] / variances[large])
    spreads = np.log(variances[:, :_ENERGIES].mean(axis=1) + 0.003)
    squares = gaps**2
    scores = squares / within
    tints, speckles = np.s_[:, _ENERGIES + 1 : _ENERGIES + channels], np.s_[:, _ENERGIES + channels + 1 :]
    return {
        "contrast": np.log(by_frequency.mean(axis=1) ** 2 + 0.002),
        "slope": np.log(by_frequency.var(axis=1) + 0.002),
        "grain": np.log((by_frequency[:, -1] - by_frequency[:, -2]) ** 2 + 0.002),
        "direction": np.log(energies.var(axis=2).mean(axis=1) + 0.002),
        "fine direction": np.log(energies[:, -1].var(axis=1) + 0.002),
        "lightness": np.log(squares[:, _ENERGIES] + 0.01),
        "lightness score": np.log(scores[:, _ENERGIES] + 0.05),
        "tint": np.log(squares[tints].max(axis=1, initial=0) + 0.002),
        "tint score": np.log(scores[tints].max(axis=1, initial=0) + 0.05),
        "speckle score": np.log(scores[speckles].max(axis=1, initial=0) + 0.05),
        "small spread": spreads[small],
        "large spread": spreads[large],
        "lightness spread": np.log(within[:, _ENERGIES] + 0.003),
        "tint spread": np.log(within[tints].max(axis=1, initial=0) + 0.001),
        "unlike spreads": np.log((ratios**2).mean(axis=1) + 0.003),
    }


def _layout(partition: Partition, pair: tuple[Array, ...], lengths: Array) -> Cues:
    """A small class differs by chance. Parts of one texture interlock, and are more compact together than apart."""
    (small, large), places = pair, partition.places
    sizes, perimeters, length = places.sizes, lengths.sum(axis=0), lengths[pair]
    total, both = sizes.sum(), sizes[small] + sizes[large]
    # In blocks, each of which is a unit square.
    scatters = places.scatters * total + sizes[:, None, None] * np.eye(2) / 12
    gaps = (places.means[small] - places.means[large]) * np.sqrt(total)
    apart = scatters[small] + scatters[large]
    together = apart + (sizes[small] * sizes[large] / both)[:, None, None] * gaps[:, None] * gaps[..., None]
    sprawls = _log_determinants(scatters) / 2 - 2 * np.log(sizes)
    return {
        "small size": np.log(sizes[small]),
        "large size": np.log(sizes[large]),
        "usual size": np.full(len(small), np.log(sizes @ sizes / total)),
        "field size": np.full(len(small), np.log(total)),
        "touching": length > 0,
        "contact": np.log1p(length / np.sqrt(sizes[small])),
        "small enclosure": length / (perimeters[small] + 1),
        "large enclosure": length / (perimeters[large] + 1),
        "small sprawl": sprawls[small],
        "large sprawl": sprawls[large],
        "joint sprawl": _log_determinants(together) / 2 - 2 * np.log(both),
        "separation": np.log(_log_determinants(together) - _log_determinants(apart) + 0.05),
        "joint outline": np.log1p((perimeters[small] + perimeters[large] - 2 * length) / np.sqrt(both)),
    }


def _meeting(partition: Partition, borders: Borders, axes: Floats, misfits: Floats) -> Cues:
    """Parts of one texture shade into each other. Two textures meet in a step, in blocks that fit neither."""
    field, along = partition.field, axes.take(borders.pairs, axis=0)
    steps, broad_steps = borders.steps(field.points), borders.steps(field.blurred)
    shares = _dot(broad_steps, along)
    broad = borders.mean(shares)
    return {
        "sharpness": np.arcsinh(2 * borders.mean(_dot(steps, along) - 0.5, _SHORT_BORDER)),
        "broad sharpness": np.arcsinh(4 * borders.mean(shares - 0.25, _SHORT_BORDER)),
        "unevenness": np.log(borders.mean((shares - broad[borders.pairs]) ** 2) + 1e-3),
        "step": borders.mean(np.log(_dot(steps, steps) / steps.shape[1] + 0.003)),
        "broad step": borders.mean(np.log(_dot(broad_steps, broad_steps) / steps.shape[1] + 0.001)),
        "lightness step": borders.mean(np.log(steps[:, _ENERGIES] ** 2 + 0.01)),
        "misfit": borders.mean(misfits[borders.blocks].max(axis=0), _SHORT_BORDER),
        "least misfit": borders.mean(misfits[borders.blocks].min(axis=0), _SHORT_BORDER),
    }


def _course(borders: Borders, places: Floats) -> Cues:
    """A border that chance has drawn wanders, and faces every way."""
    middles, facing = places[borders.blocks].mean(axis=0).T, borders.steps(places).T
    rows, columns = (each - borders.mean(each)[borders.pairs] for each in middles)
    down, across, mixed = borders.mean(rows * rows), borders.mean(columns * columns), borders.mean(rows * columns)
    middle, half = (down + across) / 2, np.hypot((down - across) / 2, mixed)
    return {
        "reach": np.log(middle + half + 0.5),
        "wander": np.log(middle - half + 0.05),
        "length": np.log1p(borders.lengths),
        "facing": sum(np.abs(borders.mean(each)) for each in facing) * np.ones(len(middle)),
    }


def _rivals(distances: Doubles, pair: tuple[Array, ...], lengths: Array) -> Cues:
    """How their distance compares with those from each to its nearest other class, and across all borders."""
    count = max(classes.max() for classes in pair) + 1
    table = np.full((count, count), 5.0)
    table[pair] = table[pair[::-1]] = np.minimum(distances, 5)
    nearest, next_nearest = np.sort(table, axis=1)[:, :2].T
    cues: Cues = {
        f"{name} rival": np.where(table[pair] == nearest[classes], next_nearest[classes], nearest[classes])
        for name, classes in zip(("small", "large"), pair, strict=True)
    }
    return cues | {"usual distance": np.full(len(distances), np.average(distances, weights=lengths + 0.01))}


def _misfits(points: Floats, labels: Ints, textures: Students) -> Floats:
    """The log of each block's squared distance from its class: about 0, and more where it holds two textures."""
    squares = np.empty(len(points), np.float32)
    for label, (mean, whitener) in enumerate(zip(textures.means, textures.whiteners, strict=True)):
        members = np.flatnonzero(labels == label)
        errors = (points.take(members, axis=0) - mean) @ whitener.T
        squares[members] = _dot(errors, errors)
    return np.asarray(np.log(squares / points.shape[1] + 0.01), np.float32)


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", first, second))


def _log_determinants(matrices: Doubles) -> Array:
    """Of shape (n, 2, 2) and symmetric."""
    return np.asarray(np.log(matrices[:, 0, 0] * matrices[:, 1, 1] - matrices[:, 0, 1] ** 2))
