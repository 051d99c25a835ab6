import pytest

from elemap.plots.style import subscripted


@pytest.mark.parametrize(
    ("formula", "lowered"),
    [
        ("Li1.5La1/3(PO4)3", "Li[1.5]La[1/3](PO[4])[3]"),
        ("CuSO4.5H2O", "CuSO[4].5H[2]O"),
        ("CaSO4.0.5H2O", "CaSO[4].0.5H[2]O"),
        ("75Li2S·25P2S5", "75Li[2]S·25P[2]S[5]"),
    ],
)
def test_only_amounts_are_lowered(formula, lowered):
    assert subscripted(formula) == lowered.replace("[", r"$_{\mathregular{").replace("]", "}}$")
