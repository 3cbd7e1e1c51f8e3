import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from texseg.pipelines.ftcm.dictionaries import LeastSquares, learn_by_mod, learn_by_rls
from texseg.pipelines.ftcm.pursuit import encode, squared_residuals


def unit_rows(rng, rows, length):
    atoms = rng.normal(size=(rows, length)).astype(np.float32)
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def dense(code, size):
    weights = np.zeros((len(code.chosen), size))
    np.add.at(weights, (np.arange(len(weights))[:, None], code.chosen), code.weights)
    return weights


def least_error(vector, atoms):
    return np.sum((vector - np.linalg.lstsq(atoms.T, vector)[0] @ atoms) ** 2)


def test_the_pursuit_finds_the_exact_pair_that_plain_omp_misses():
    atoms = np.array([[1, 0, 0], [0.8, 0.6, 0], [0, 0.8, 0.6]], np.float32)
    code = encode(np.array([[2, -1, 0]], np.float32), atoms, 2)
    assert code.chosen.tolist() == [[0, 1]]
    np.testing.assert_allclose(code.weights, [[10 / 3, -5 / 3]], rtol=1e-5)
    assert code.errors[0] == pytest.approx(0, abs=1e-5)


@given(st.integers(0, 2**32 - 1), st.integers(1, 5))
def test_each_atom_is_the_best_by_least_squares(seed, sparsity):
    rng = np.random.default_rng(seed)
    atoms, vectors = unit_rows(rng, 37, 9), unit_rows(rng, 1, 9)
    code = encode(vectors, atoms, sparsity)
    for step in range(sparsity):
        errors = [least_error(vectors[0], atoms[[*code.chosen[0, :step], atom]].astype(float)) for atom in range(37)]
        assert errors[code.chosen[0, step]] <= min(errors) + 2e-4
    assert code.errors[0] == pytest.approx(np.sum((vectors - dense(code, 37) @ atoms) ** 2), abs=1e-5)
    np.testing.assert_array_equal(squared_residuals(vectors, atoms, sparsity), code.errors)


@pytest.mark.parametrize("sparsity", [2, 3])
def test_repeated_atoms_and_zero_vectors_give_finite_codes(sparsity):
    atoms, vectors = np.tile(np.float32([0.6, 0.8]), (4, 1)), np.array([[0, 0], [1, 0]], np.float32)
    code = encode(vectors, atoms, sparsity)
    np.testing.assert_allclose(dense(code, 4) @ atoms, [[0, 0], [0.36, 0.48]], atol=1e-6)
    np.testing.assert_allclose(code.errors, [0, 0.64], atol=1e-6)


def test_blocks_give_the_atoms_of_the_rls_recursion():
    rng = np.random.default_rng(0)
    start, vectors = unit_rows(rng, 12, 6), unit_rows(rng, 60, 6)
    fit, atoms, inverse = LeastSquares(start, anchor=1), start.astype(float), np.eye(12)
    for block in np.split(vectors, 3):
        code = encode(block, atoms.astype(np.float32), 2)
        fit.add(block, code)
        for vector, weights in zip(block, dense(code, 12), strict=True):
            gain = inverse @ weights
            step = 1 / (1 + weights @ gain)
            atoms += step * np.outer(gain, vector - weights @ atoms)
            inverse -= step * np.outer(gain, gain)
    np.testing.assert_allclose(fit.solve(), atoms, atol=1e-6)


@pytest.mark.parametrize("learn", [learn_by_mod, learn_by_rls])
def test_learning_recovers_the_atoms_that_made_the_vectors(learn):
    rng = np.random.default_rng(0)
    true = unit_rows(rng, 20, 16)
    vectors = np.einsum("ij,ijk->ik", rng.normal(size=(1500, 2)), true[rng.integers(0, 20, (1500, 2))])
    atoms = learn(vectors.astype(np.float32), 24, 2, 25, rng)
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, rtol=1e-5)
    assert np.mean(np.abs(true @ atoms.T).max(axis=1) > 0.99) >= 0.9
