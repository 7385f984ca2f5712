"""A constructed matrix has its structure, and no other, with numpy as the oracle."""

from fractions import Fraction

import numpy as np
import pytest

from mlcore.maths.arithmetic.linear_algebra import is_positive_definite
from mlcore.maths.verification.structures import Structure, construct_array

SIZE = 4
PREDICATES = {
    Structure.SYMMETRIC: lambda a: np.allclose(a, a.T),
    Structure.SKEW_SYMMETRIC: lambda a: np.allclose(a, -a.T),
    Structure.DIAGONAL: lambda a: np.allclose(a, np.diag(np.diag(a))),
    Structure.POSITIVE_DEFINITE: lambda a: np.allclose(a, a.T) and min(np.linalg.eigvalsh(a)) > 0,
    Structure.ORTHONORMAL_COLUMNS: lambda a: np.allclose(a.T @ a, np.identity(SIZE)),
    Structure.SINGULAR: lambda a: np.linalg.matrix_rank(a) == SIZE - 1,
}
IMPLIED = {
    Structure.DIAGONAL: {Structure.SYMMETRIC},
    Structure.POSITIVE_DEFINITE: {Structure.SYMMETRIC},
}


def sample_matrix(seed):
    matrix = np.random.default_rng(seed).integers(-99, 99, (SIZE, SIZE))
    matrix[0, 0] = -7  # so that no matrix is positive definite by chance
    return matrix.astype(object) * Fraction(1, 10)


@pytest.mark.parametrize("structure", PREDICATES)
@pytest.mark.parametrize("seed", range(4))
def test_constructed_matrix_has_only_requested_structure(structure, seed):
    matrix = construct_array(sample_matrix(seed), {structure}, seed).astype(float)
    actual = {name for name, predicate in PREDICATES.items() if predicate(matrix)}
    assert actual == {structure, *IMPLIED.get(structure, ())}


def test_orthogonal_matrices_include_rotations_and_reflections():
    structures = {Structure.ORTHONORMAL_COLUMNS}
    matrices = [construct_array(sample_matrix(seed), structures, seed) for seed in range(2)]
    assert {round(np.linalg.det(matrix.astype(float))) for matrix in matrices} == {1, -1}


@pytest.mark.parametrize("seed", range(10))
def test_definiteness_matches_eigenvalues(seed):
    factor = sample_matrix(seed)[:, : 3 + seed % 2]
    for shift in (0, 1, -1):
        matrix = factor @ factor.T + np.identity(SIZE, object) * shift
        minimum = min(np.linalg.eigvalsh(matrix.astype(float)))
        assert is_positive_definite(matrix, allow_singular=False) == (minimum > 1e-9)
        assert is_positive_definite(matrix, allow_singular=True) == (minimum > -1e-9)
