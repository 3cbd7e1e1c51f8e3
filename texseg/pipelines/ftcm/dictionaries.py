"""Learn a dictionary: atoms of unit length, a few of which add up to each training vector."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from texseg.arrays import Doubles, Floats, Ints
from texseg.kernels import kernel
from texseg.pipelines.ftcm.pursuit import Code, encode

_ANCHOR = 1e-4  # how strongly MOD holds an atom where it is, which settles only those that no vector uses
_RLS_BLOCK = 250  # vectors coded with one state of the dictionary
_RLS_FORGETTING = 0.002  # what each vector at first takes from the weight of all before it
_RLS_SETTLED = 0.9  # the share of the run after which nothing is forgotten


class LeastSquares:
    """The atoms that best rebuild all vectors seen so far from their codes, held to `start` with weight `anchor`."""

    def __init__(self, start: Floats, anchor: float) -> None:
        self._code_products = anchor * np.eye(len(start))
        self._vector_products = anchor * start.astype(np.float64)

    def add(self, vectors: Floats, code: Code) -> None:
        _accumulate(vectors, code.chosen, code.weights, self._code_products, self._vector_products)

    def forget(self, kept: float, atoms: Floats) -> None:
        """Scale down the past. A little weight moves to the present `atoms`, so that unused ones stay defined."""
        self._code_products *= kept
        self._vector_products *= kept
        self._code_products[np.diag_indices(len(atoms))] += (1 - kept) * _ANCHOR
        self._vector_products += (1 - kept) * _ANCHOR * atoms

    def solve(self) -> Doubles:
        factor = cho_factor(self._code_products, check_finite=False)
        return np.asarray(cho_solve(factor, self._vector_products, check_finite=False))

    def unit_atoms(self) -> Floats:
        """The solution at unit length, with past codes rescaled to match."""
        atoms = self.solve()
        lengths = np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1e-6)
        self._code_products *= lengths * lengths.T
        self._vector_products *= lengths
        return np.ascontiguousarray(atoms / lengths, np.float32)


def learn_by_mod(vectors: Floats, size: int, sparsity: int, rounds: int, rng: np.random.Generator) -> Floats:
    """The method of optimal directions (Engan, Aase and Husøy, 1999): code all vectors, refit all atoms, repeat."""
    atoms = _first_atoms(vectors, size, rng)
    for remaining in reversed(range(rounds)):
        code, fit = encode(vectors, atoms, sparsity), LeastSquares(atoms, _ANCHOR)
        fit.add(vectors, code)
        atoms = fit.unit_atoms()
        unused = np.flatnonzero(np.bincount(code.chosen.ravel(), minlength=size) == 0)[: len(vectors)]
        if remaining and len(unused):
            atoms[unused] = _unit(vectors[np.argsort(-code.errors)[: len(unused)]])
    return atoms


def learn_by_rls(vectors: Floats, size: int, sparsity: int, rounds: int, rng: np.random.Generator) -> Floats:
    """RLS-DLA (Skretting and Engan, 2010): refit as the vectors stream by, forgetting early codes less and less.

    The recursion is advanced a block of vectors at a time, which gives the same least-squares atoms for less work.
    """
    atoms = _first_atoms(vectors, size, rng)
    fit = LeastSquares(atoms, anchor=1)
    order = np.concatenate([rng.permutation(len(vectors)) for _ in range(rounds)])
    for start in range(0, len(order), _RLS_BLOCK):
        block = vectors[order[start : start + _RLS_BLOCK]]
        youth = max(1 - start / (_RLS_SETTLED * len(order)), 0)
        fit.forget((1 - _RLS_FORGETTING * youth**3) ** len(block), atoms)
        fit.add(block, encode(block, atoms, sparsity))
        atoms = fit.unit_atoms()
    return atoms


def _first_atoms(vectors: Floats, size: int, rng: np.random.Generator) -> Floats:
    return _unit(vectors[rng.choice(len(vectors), size, replace=len(vectors) < size)])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@kernel
def _accumulate(
    vectors: Floats, chosen: Ints, weights: Floats, code_products: Doubles, vector_products: Doubles
) -> None:
    for index in range(len(vectors)):
        for step in range(chosen.shape[1]):
            atom, weight = chosen[index, step], np.float64(weights[index, step])
            for other in range(chosen.shape[1]):
                code_products[atom, chosen[index, other]] += weight * weights[index, other]
            for value in range(vectors.shape[1]):
                vector_products[atom, value] += weight * vectors[index, value]
