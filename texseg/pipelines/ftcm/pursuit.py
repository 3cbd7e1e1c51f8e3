"""Order-recursive matching pursuit: add atoms one at a time, each the one that leaves the least after refitting all."""

from typing import NamedTuple

import numpy as np

from texseg.arrays import Floats, Ints
from texseg.kernels import inlined, kernel

_INDEX_MASK = np.int32(511)  # so a dictionary has at most 512 atoms
_BLOCK = 128  # vectors whose correlations stay in the cache
_DEPENDENT = np.float32(1e-5)  # an atom with less than this left outside the span of those chosen adds only rounding


class Code(NamedTuple):
    """Vector i is about `weights[i] @ atoms[chosen[i]]`, and `errors[i]` is the squared length of the rest."""

    chosen: Ints
    weights: Floats
    errors: Floats


def encode(vectors: Floats, atoms: Floats, sparsity: int) -> Code:
    """Approximate each row of `vectors` by `sparsity` rows of `atoms`, which are of unit length."""
    return _coded(vectors, atoms, sparsity, keep_codes=True)


def squared_residuals(vectors: Floats, atoms: Floats, sparsity: int) -> Floats:
    """The errors of `encode`, without the work of finding the weights."""
    return _coded(vectors, atoms, sparsity, keep_codes=False).errors


def _coded(vectors: Floats, atoms: Floats, sparsity: int, *, keep_codes: bool) -> Code:
    shape = len(vectors) if keep_codes else 1, sparsity
    code = Code(np.empty(shape, np.int32), np.empty(shape, np.float32), np.einsum("ij,ij->i", vectors, vectors))
    pursue = _pursue_pairs if sparsity == 2 else _pursue
    pursue(vectors, atoms.T.copy(), atoms @ atoms.T, *code, keep_codes)
    return code


@kernel
def _pursue_pairs(
    vectors: Floats, columns: Floats, gram: Floats, chosen: Ints, weights: Floats, errors: Floats, keep_codes: bool
) -> None:
    """`_pursue` for two atoms. It needs no basis, so it only reads each row of `block`, and is twice as quick."""
    numbers, firsts = np.arange(len(gram)).astype(np.int32), np.empty(_BLOCK, np.uint32)
    one, zero = np.float32(1), np.float32(0)
    for start in range(0, len(vectors), _BLOCK):
        block = np.dot(vectors[start : start + _BLOCK], columns)
        for row in range(len(block)):
            best = np.int32(0)
            for atom in range(len(numbers)):
                best = max(best, _ranked(block[row, atom] * block[row, atom], numbers[atom]))
            firsts[row] = best & _INDEX_MASK
        for row in range(len(block)):
            index, first = start + row, firsts[row]
            along, best = block[row, first], np.int32(0)
            for atom in range(len(numbers)):
                match, left = block[row, atom] - along * gram[first, atom], one - gram[first, atom] * gram[first, atom]
                best = max(best, _ranked(match * match / left if left > _DEPENDENT else zero, numbers[atom]))
            second = np.uint32(best & _INDEX_MASK)
            shared = gram[first, second]
            match, left = block[row, second] - along * shared, one - shared * shared
            weight = match / left if left > _DEPENDENT else zero
            errors[index] = max(errors[index] - along * along - weight * match, zero)
            if keep_codes:
                chosen[index, 0], chosen[index, 1] = first, second
                weights[index, 0], weights[index, 1] = along - weight * shared, weight


@kernel
def _pursue(
    vectors: Floats, columns: Floats, gram: Floats, chosen: Ints, weights: Floats, errors: Floats, keep_codes: bool
) -> None:
    """`errors` starts as the squared lengths of the vectors. `block` holds each atom's product with what is left."""
    count, sparsity = len(gram), chosen.shape[1]
    basis = np.zeros((sparsity, count), np.float32)  # each atom's part along the orthonormal directions so far
    outside = np.empty(count, np.float32)  # each atom's squared length outside their span
    lengths = np.empty(sparsity, np.float32)
    block = np.empty((0, count), np.float32)
    for index in range(len(vectors)):
        row, slot = index % _BLOCK, index if keep_codes else 0
        if row == 0:
            block = np.dot(vectors[index : index + _BLOCK], columns)
        best = np.int32(0)
        for atom in range(count):
            outside[atom] = 1
            best = max(best, _ranked(block[row, atom] * block[row, atom], atom))
        for step in range(sparsity):
            pick = np.uint32(best & _INDEX_MASK)
            usable = outside[pick] > _DEPENDENT
            inverse = np.float32(1) / np.sqrt(outside[pick]) if usable else np.float32(0)
            along = block[row, pick] * inverse
            chosen[slot, step], weights[slot, step], lengths[step] = pick, along, inverse
            errors[index] -= along * along
            if step == sparsity - 1:
                break
            for atom in range(count):
                basis[step, atom] = gram[pick, atom]
            for earlier in range(step):
                shared = basis[earlier, pick]
                for atom in range(count):
                    basis[step, atom] -= shared * basis[earlier, atom]
            best = np.int32(0)
            for atom in range(count):
                part = basis[step, atom] * inverse
                match, left = block[row, atom] - along * part, outside[atom] - part * part
                basis[step, atom], block[row, atom], outside[atom] = part, match, left
                best = max(best, _ranked(match * match / left if left > _DEPENDENT else np.float32(0), atom))
        errors[index] = max(errors[index], 0)
        if keep_codes:
            for step in range(sparsity - 1, -1, -1):
                for later in range(step + 1, sparsity):
                    weights[slot, step] -= basis[step, chosen[slot, later]] * weights[slot, later]
                weights[slot, step] *= lengths[step]


@inlined
def _ranked(gain: np.float32, atom: int) -> np.int32:
    """Gains order as their bits do. With the atom in the lowest bits, a maximum, which vectorises, finds the best."""
    return np.int32((np.float32(gain).view(np.int32) & ~_INDEX_MASK) | np.int32(atom))
