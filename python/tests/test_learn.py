"""Learning, through the child process."""

import pickle
from typing import Any

import numpy as np
import pytest

import quench


def examples(potts: quench.Model) -> list[dict[str, Any]]:
    """Return pictures of several sizes, whose truths are the best labelings at lambda = 0.4."""
    rng = np.random.default_rng(0)
    costs = [rng.random((10 + i, 12, 2)) for i in range(10)]
    return [{"cost": cost, "truth": potts.solve({"cost": cost, "lambda": 0.4})["x"]} for cost in costs]


def test_a_planted_weight_comes_back_and_is_stored(potts: quench.Model) -> None:
    rows = examples(potts)
    fit = potts.learn("lambda", rows, {"lambda": 0.1}, truth={"x": "truth"}, submodular=True)
    assert fit["lambda"] == pytest.approx(0.4, rel=0.1)
    assert fit.held_out is not None
    assert fit.held_out.instances == [4, 9]
    assert fit.held_out.error < fit.held_out.start_error
    assert potts.solve({"cost": rows[0]["cost"]} | fit.params).params["lambda"] == fit["lambda"]

    pickle.loads(pickle.dumps(fit)).save("fit.json")
    assert quench.load_fit("fit.json").params == fit.params
    assert potts.solve({"cost": rows[0]["cost"], "lambda": "fit.json"}).params["lambda"] == fit["lambda"]
    assert "held out" in fit._repr_mimebundle_()["text/plain"]


def test_likelihood_counts_named_labels() -> None:
    model = quench.Model("model coin { param w[2]\nvar x[4] in {heads, tails}\nunary for i in x: w[x[i]] }")
    rows = [{"truth": ["heads", "tails", "heads", "heads"]}, {"truth": np.array([0, np.nan, -1, np.nan])}]
    fit = model.learn("w", rows, method="likelihood", holdout=0, regularisation=1e-6)
    assert fit.held_out is None
    assert np.diff(fit["w"]) == pytest.approx(np.log(4), abs=1e-3)


def test_errors_name_the_example(potts: quench.Model) -> None:
    rows = examples(potts)
    rows[2]["truth"] = np.zeros((3, 3))
    with pytest.raises(quench.Error, match=r"instance 3: the truth of x: it has the shape \[3, 3\], but x has \[12, 12\]"):
        potts.learn("lambda", rows)
    with pytest.raises(quench.Error, match="no param lamda"):
        potts.learn("lamda", rows)
