"""No false mutant of a true claim passes. MLCORE_MUTATION_COUNT sets the number of mutants."""

import os
from collections import Counter
from random import Random

import pytest

from tests.maths.helpers import check_latex
from tests.maths.mutations import (
    TEMPLATES,
    apply_mutation,
    generate_claim,
    is_refuted,
    list_mutations,
    to_formulas,
)

MUTATION_COUNT = int(os.environ.get("MLCORE_MUTATION_COUNT", "200"))


@pytest.mark.slow
@pytest.mark.parametrize("template", TEMPLATES)
def test_unmutated_claim_passes(template):
    claim = generate_claim(Random(0), template)
    assert not is_refuted(claim, seed=0)
    [result] = check_latex(*to_formulas(claim))
    assert result.verdict in ("proved", "tested"), result


def test_no_false_mutant_passes():
    rng = Random(0)
    kinds, verdicts, passing_mutants = Counter(), Counter(), []
    checked_formulas = set()
    while len(checked_formulas) < MUTATION_COUNT:
        claim = generate_claim(rng, rng.choice(TEMPLATES))
        kind, node, replacement = rng.choice(list_mutations(claim))
        mutant = apply_mutation(claim, node, replacement)
        formulas = tuple(to_formulas(mutant))
        if formulas in checked_formulas or not is_refuted(mutant, seed=len(checked_formulas)):
            continue
        checked_formulas.add(formulas)
        [result] = check_latex(*formulas)
        kinds[kind] += 1
        verdicts[result.verdict] += 1
        if not result.has_failed:
            passing_mutants.append(formulas)
    print(f"Mutations: {dict(kinds)}. Verdicts: {dict(verdicts)}.")
    assert not passing_mutants
    assert set(kinds) == {"sign", "constant", "index", "limit", "transpose"}
    assert verdicts["false"] > 0.95 * MUTATION_COUNT  # and so the printer's LaTeX is supported
