import sympy as sp

from mlcore.worked.problems.critical_points import StationaryPointKind, find_critical_points

x = sp.Symbol("x", real=True)


def test_each_kind_of_stationary_point_is_classified():
    analysis = find_critical_points(3 * x**5 - 5 * x**3, x)
    assert {point: analysis.classify_point(point) for point in analysis.stationary_points} == {
        -1: StationaryPointKind.MAXIMUM,
        0: StationaryPointKind.INFLECTION,
        1: StationaryPointKind.MINIMUM,
    }


def test_pole_divides_the_domain():
    assert find_critical_points(x + 1 / x, x).endpoints == [
        (-sp.oo, "+", -sp.oo),
        (0, "-", -sp.oo),
        (0, "+", sp.oo),
        (sp.oo, "-", sp.oo),
    ]


def test_lower_point_is_below_the_local_minimum():
    f = x**3 - 3 * x
    assert f.subs(x, find_critical_points(f, x).lower_point) < -2
