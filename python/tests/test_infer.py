"""Marginals, samples and expectations."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import quench

RING = """
model ring {
    param N = 6
    var s[N] in {-1, 1}
    pairwise for i in N: -s[i] * s[(i + 1) % N]
    report product = s[0] * s[1]
}
"""


def neighbours(temperature: float, sites: int = 6) -> float:
    """Return the correlation of neighbours on a ring, from the transfer matrix."""
    t = math.tanh(1 / temperature)
    return (t + t ** (sites - 1)) / (1 + t**sites)


def test_a_ring_matches_its_transfer_matrix() -> None:
    p = quench.Model(RING).infer(temperature=2, samples=7, seed=1)
    assert p.exact
    assert p.log_z == pytest.approx(math.log((2 * math.cosh(0.5)) ** 6 + (2 * math.sinh(0.5)) ** 6))
    assert p.reports["product"] == pytest.approx(neighbours(2))
    assert p["s"] == pytest.approx(np.full((6, 2), 0.5))
    assert p.entropy("s") == pytest.approx(np.full(6, math.log(2)))
    assert p.samples["s"].shape == (7, 6)
    assert set(p.samples["s"].flat) == {-1, 1}
    assert (p.temperature, p.mixing) == (2, None)


def test_evidence_and_a_sampler() -> None:
    p = quench.Model(RING).infer({"N": 6}, "gibbs", temperature=2, steps=4000, fix={"s[0]": -1})
    assert not p.exact
    assert p.mixing is not None
    assert p.mixing["mixed"]
    assert p.mean("s")[:2] == pytest.approx([-1, -neighbours(2)], abs=0.03)
    assert p.likeliest("s")[1] == -1


def test_it_is_saved_loaded_and_pickled(tmp_path: Path) -> None:
    p = quench.Model(RING).infer(samples=2, fix={"s[0]": 1})
    p.save(tmp_path / "p.json")
    for other in (quench.load_distribution(tmp_path / "p.json"), pickle.loads(pickle.dumps(p))):
        assert other.log_z == p.log_z
        assert other.to_dict()["marginals"] == p.to_dict()["marginals"]
        assert np.array_equal(other.samples["s"], p.samples["s"])


def test_a_sweep_over_temperature() -> None:
    runs = quench.sweep(quench.Model(RING), temperatures=[1, 3])
    assert [p.reports["product"] for p in runs.distributions] == pytest.approx([neighbours(1), neighbours(3)])
    assert "product error" in runs.table()


def test_mistakes() -> None:
    with pytest.raises(quench.Error, match="temperature must be positive"):
        quench.Model(RING).infer(temperature=-1)
    with pytest.raises(quench.Error, match="temperature"):
        quench.Model(RING).infer(temperature=math.nan)
    with pytest.raises(KeyError, match="it has s"):
        quench.Model(RING).infer()["x"]
