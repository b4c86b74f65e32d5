"""The best labelings and the min-marginals."""

import itertools
import pickle

import numpy as np

import quench
from quench import _child

COST = np.random.default_rng(1).normal(size=(2, 2, 3))
COST[0, 0, 2] = np.inf


def test_they_are_those_of_brute_force(potts: quench.Model) -> None:
    result = potts.solve({"cost": COST}, "auto(solutions = 4, min_marginals = true)")
    energies, least = [], np.full(COST.shape, np.inf)
    for labels in itertools.product(range(3), repeat=4):
        x = np.reshape(labels, (2, 2))
        energy = np.take_along_axis(COST, x[..., None], 2).sum() + (x[1] != x[0]).sum() + (x[:, 1] != x[:, 0]).sum()
        energies.append(energy)
        least = np.where(np.arange(3) == x[..., None], np.minimum(least, energy), least)
    assert result.solutions_proved
    assert result.min_marginals_exact
    np.testing.assert_allclose([s.energy for s in result.solutions], sorted(energies)[:4])
    np.testing.assert_allclose(result.min_marginals["x"], least)
    third = result.solutions[2]
    assert potts.evaluate(third.labels, {"cost": COST}).energy == third.energy
    assert third.reports == {"zeros": (third["x"] == 0).sum()}


def test_they_outlive_the_child_and_a_file(potts: quench.Model) -> None:
    result = potts.solve({"cost": COST}, "exact(solutions = 3, apart = 2, min_marginals = true)")
    stored = result.to_dict()
    _child.current().kill()
    result.save("run.json")
    for again in (quench.load_result("run.json"), pickle.loads(pickle.dumps(result))):
        assert again.to_dict()["solutions"] == stored["solutions"]
        assert [s["x"].tolist() for s in again.solutions] == [s["labels"]["x"] for s in stored["solutions"]]
        np.testing.assert_array_equal(again.min_marginals["x"], result.min_marginals["x"])


def test_a_plain_solve_has_none(potts: quench.Model) -> None:
    result = potts.solve({"cost": COST})
    assert (result.solutions, result.min_marginals) == ([], {})
