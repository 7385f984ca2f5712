"""Claims that random sampling alone would misjudge. The format is that of `cases`."""

import pytest

from tests.maths.cases import list_cases
from tests.maths.helpers import check_case

SQUARE = r"$A, B \in \mathbb{R}^{n \times n}$ ;; $x \in \mathbb{R}^n$ ;; "
VECTORS = r"$x, y \in \mathbb{R}^n$ ;; "
DESIGN = r"$X \in \mathbb{R}^{n \times d}$ ;; $y \in \mathbb{R}^n$ ;; $w \in \mathbb{R}^d$ ;; "
SIMPLEX = r"$p_i > 0$ ;; $q_i > 0$ ;; $\sum_{i=1}^K p_i = 1$ ;; $\sum_{i=1}^K q_i = 1$ ;; "
SYMMETRIC = SQUARE + r"$A = A^\top$ ;; $B^\top = B$ ;; "
ORTHOGONAL = SQUARE + r"$A^\top A = I$ ;; "
INTEGER = r"$n \in \mathbb{N}$ ;; $n \ge 1$ ;; "

FALSE = (
    VECTORS + r"\|x\|_2 \le 3\|x\|_\infty",
    VECTORS + r"(\sum_{i=1}^n x_i)^2 \le 10 \sum_{i=1}^n x_i^2",
    VECTORS + r"\log \sum_{i=1}^n e^{x_i} \le \|x\|_\infty + 2",
    VECTORS + r"\frac{x}{\max(\|x\|, 10^{-3})} = \frac{x}{\|x\|}",
    VECTORS + r"\operatorname{sign}(x^\top y)^2 = 1",
    VECTORS + r"\operatorname{sign}(x^\top y - 371)^2 = 1",
    VECTORS + r"\max(0, 0.0001 - \|x - 7y - 31\|^2) = 0",
    VECTORS + r"\|x - 7y - 31\|^2 > 0",
    VECTORS + r"\|(a + 5000) x\| = (a + 5000) \|x\|",
    VECTORS + r"\|x\|^2 + 1 \le n \|x\|^2 + n - 0.5",
    VECTORS + r"x^\top y = 0 \implies x = 0 \text{ or } y = 0",
    DESIGN + r"\|Xw - y\|^2 > 0",
    DESIGN + r"X (X^\top X)^{-1} X^\top = I",
    SQUARE + r"AB = 0 \implies A = 0 \text{ or } B = 0",
    SQUARE + r"Ax = 0 \implies x = 0",
    SQUARE + r"\det(A^\top A) > 0",
    SQUARE + r"$\det(A) = 0$ ;; \operatorname{tr}(A) = 0",
    SYMMETRIC + "AB = BA",
    SYMMETRIC + r"(AB)^\top = AB",
    ORTHOGONAL + r"\det(A) = 1",
    ORTHOGONAL + "AA = I",
    SIMPLEX + r"\sum_{i=1}^K p_i q_i = 1",
    SIMPLEX + r"1 - \sum_{i=1}^K p_i^2 \le 0.9",
    SIMPLEX + r"\sum_{i=1}^K p_i^2 \le 0.9999 + \frac{1}{K^{20}}",
    INTEGER + r"\sum_{k=1}^n \frac1k \le 6",
    INTEGER + r"n! \le 100^n",
    INTEGER + r"n \log_2 n \le 100 n",
    INTEGER + "n^2 - 742n + 137641 > 0",
    r"\sum_{k=1}^n \frac{1}{k^2} \le 1.64",
    r"$\theta \in \mathbb{R}^{50}$ ;; R = \sum_{k=2}^{50} \theta_k^2 ;; "
    r"\frac{\partial R}{\partial \theta_j} = 2\theta_j",
    r"\cos x + \cos(\sqrt2 x) > -1.99",
    r"\min(|x|, 10^{6}) = |x|",
    r"e^{-1000 (x - 37.3)^2} < 0.5",
    r"\max(0, 0.0001 - (x - 31)^2 - (y + 17)^2) = 0",
    r"\operatorname{sign}(\sqrt2 + 10^{-150} - \sqrt2) = 0",
    r"(y - 1)(\ln x - 40) = 0 \implies y = 1",
    r"(x - y)((x - 50)^2 + (y - 70)^2) = 0 \implies x = y",
    r"\sin x = 0 \implies x < 5000",
    r"xy = 2000, \quad x + y = 1002 \implies x = 2",
)
ACCEPTED = (
    VECTORS + r"\|x\|_\infty \le \|x\|_2",
    VECTORS + r"\|x\|_2 \le \sqrt{n} \|x\|_\infty",
    VECTORS + r"\frac{x^\top y}{\|x\| \|y\|} \le 1",
    VECTORS + r"\|x\| = 0 \implies x = 0",
    VECTORS + r"$\|x\| = 1$ ;; (x^\top y)^2 \le y^\top y",
    VECTORS + r"$x^\top y = 0$ ;; \|x + y\|^2 = \|x\|^2 + \|y\|^2",
    DESIGN + r"X (X^\top X)^{-1} X^\top X = X",
    DESIGN + r"X^\top X w = X^\top y \implies w = (X^\top X)^{-1} X^\top y",
    DESIGN + r"a = Xw ;; a_i = \sum_{j=1}^d X_{ij} w_j",
    SQUARE + "A A^{-1} = I",
    SQUARE + r"x^\top A^{-1} x = \operatorname{tr}(A^{-1} x x^\top)",
    SQUARE + r"$Ax = \lambda x$ ;; AAx = \lambda^2 x",
    SYMMETRIC + r"(AB)^\top = BA",
    SYMMETRIC + r"$Ax = \lambda x$ ;; x^\top A = \lambda x^\top",
    ORTHOGONAL + r"\|Ax\| = \|x\|",
    ORTHOGONAL + r"A A^\top = I",
    SIMPLEX + r"\sum_{i=1}^K p_i \ln \frac{p_i}{q_i} \ge 0",
    SIMPLEX + r"-\sum_{i=1}^K p_i \ln p_i \le \ln K",
    INTEGER + r"\sum_{k=1}^n \frac1k \ge \ln n",
    INTEGER + r"\sum_{k=1}^n \frac{1}{k^2} \le \frac{\pi^2}{6}",
    r"\sin x + \cos x \le \sqrt2",
    r"x^2 + y^2 = 0 \implies x = 0",
    r"x e^x = 5 \implies 2x e^x = 10",
    r"\ln \frac{p}{1 - p} = z \implies p = \frac{1}{1 + e^{-z}}",
    r"|x| = \begin{cases} x & x \ge 0 \\ -x & x \le 0 \end{cases}",
    r"\frac{d}{dx} |x| = \begin{cases} 1 & x > 0 \\ -1 & x < 0 \end{cases}",
)
# The text after `->` must appear in the message.
UNREAD = list_cases(r"""
|x| = \begin{cases} x & x > 0 \end{cases} -> no branch
|x| = \begin{cases} x & x > 1 \\ -x & x < -1 \end{cases} -> no branch
|x| = \begin{cases} x & x \ge 0 \\ -x & x < 1 \end{cases} -> two branches
$x \ge 1$ ;; $x \le 1$ ;; x^2 + 3 = 4x -> only 1 value
\sum_{k=1}^n \frac1k \le 20 -> too large to test
\sum_{k=1}^n \frac{1}{k^2} \le 1.6449 -> too large to test
$x \in \mathbb{R}^n$ ;; \|x\|_2 \le 1000 \|x\|_\infty -> too large to test
\cos x + \cos(\sqrt2 x) > -1.9999999999 -> Bound its variables
\ln \ln (x^2 + 3) \le 10 -> too large to test
e^x = x + 2 \implies x < 5 -> Not all the solutions
""")


@pytest.mark.parametrize("case", FALSE)
def test_false_claim_is_refuted(case):
    [claim] = check_case(case)
    assert claim.verdict == "false", claim


@pytest.mark.slow
@pytest.mark.parametrize("case", ACCEPTED)
def test_true_claim_passes(case):
    [claim] = check_case(case)
    assert claim.verdict in ("proved", "tested"), claim


@pytest.mark.parametrize("case", UNREAD)
def test_undecided_claim_is_unread(case):
    source, _, expected_message = case.partition(" -> ")
    [claim] = check_case(source)
    assert claim.verdict == "unread", claim
    assert expected_message in claim.detail


@pytest.mark.parametrize(
    "case",
    [
        r"e^x + 1.01 > \sin x",
        r"$0.01 < p < 1$ ;; -p \ln p < 0.4",
        r"\sin x \cos y < 1.01",
    ],
)
def test_branch_and_bound_proves_scalar_inequality(case):
    [claim] = check_case(case)
    assert claim.verdict == "proved", claim


@pytest.mark.parametrize(
    ("case", "expected_assumptions"),
    [
        (r"$a > 0$ ;; $c > 0$ ;; \ln(a/b) = \ln a - \ln b", {"`a > 0`", "where `b > 0`"}),
        (DESIGN + r"X (X^\top X)^{-1} X^\top X = X", {r"where `X^\top X` is invertible"}),
        (SYMMETRIC + r"(AB)^\top = BA", {r"`A = A^\top`", r"`B^\top = B`"}),
    ],
)
def test_verdict_lists_stated_and_added_conditions(case, expected_assumptions):
    [claim] = check_case(case)
    assert expected_assumptions <= set(claim.assumptions)
    assert "`c > 0`" not in claim.assumptions


def test_evident_condition_is_not_listed():
    [claim] = check_case(r"\frac{1}{1 + e^{-x}} = 1 - \frac{1}{1 + e^x}")
    assert claim.assumptions == ()
