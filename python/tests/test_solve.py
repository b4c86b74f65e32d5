import copy
import itertools
import json
import math
import os
import pickle
import re
import subprocess
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import quench

ECHO = "model echo { param a[H, W]  var x[H, W] in 0..9  unary for p in x: abs(x[p] - a[p]) }"
DIGITS = np.random.default_rng(0).integers(0, 10, (30, 40))


def potts_energy(cost: np.ndarray, weight: float, x: np.ndarray) -> float:
    cuts = (x[1:] != x[:-1]).sum() + (x[:, 1:] != x[:, :-1]).sum()
    return np.take_along_axis(cost, x[..., None], 2).sum() + weight * cuts


@pytest.mark.parametrize("seed", range(5))
def test_the_optimum_is_that_of_brute_force(potts: quench.Model, seed: int) -> None:
    cost = np.random.default_rng(seed).normal(size=(2, 3, 3))
    best = min(potts_energy(cost, 0.7, np.reshape(x, (2, 3))) for x in itertools.product(range(3), repeat=6))
    r = potts.solve({"cost": cost, "lambda": 0.7})
    assert (r.status, r.stopped, r.gap) == ("optimal", "converged", 0)
    assert r.energy == r.bound == pytest.approx(best)
    assert r["x"].dtype == np.int64
    assert potts_energy(cost, 0.7, r["x"]) == pytest.approx(best)
    assert r.terms["data"] == pytest.approx(potts_energy(cost, 0, r["x"]))
    assert r.reports == {"zeros": (r["x"] == 0).sum()}


@pytest.mark.parametrize(
    "given",
    [
        *(DIGITS.astype(dtype) for dtype in ("u1", "i2", ">i4", "u8", "f2", "f4", ">f8", np.longdouble, object)),
        DIGITS > 4,
        np.asfortranarray(DIGITS),
        DIGITS[::-2, 1::3].T,
        DIGITS[:2, :2],
        np.broadcast_to(DIGITS[0], (50, 40)),
        np.frombuffer(b"\0" + DIGITS.astype(float).tobytes(), offset=1).reshape(30, 40),
        np.ma.array(DIGITS),
        DIGITS.tolist(),
        list(DIGITS),
        pd.DataFrame(DIGITS),
    ],
)
def test_arrays_of_any_type_and_layout(given: Any) -> None:
    r = quench.Model(ECHO).solve({"a": given})
    assert r.energy == 0
    np.testing.assert_array_equal(r["x"], np.asarray(given))


def test_an_array_that_changes_in_place_is_read_again() -> None:
    model, a = quench.Model(ECHO), DIGITS.astype(float)
    first = model.solve({"a": a})
    a[3, 4] = (a[3, 4] + 1) % 10
    np.testing.assert_array_equal(model.solve({"a": a})["x"], a)
    np.testing.assert_array_equal(first["x"], DIGITS)


def test_a_term_that_is_kept_does_not_read_old_shared_memory() -> None:
    model = quench.Model("""model m {
        param cost[H, W, 2]  param image[H, W]  var x[H, W] in 2
        unary data for p in x: cost[p, x[p]]
        pairwise smooth for p, q in grid4(x): (image[p] + image[q]) * (x[p] - x[q])^2 + image[p] * (x[p] + x[q])
        report light = sum(image * x)
    }""")
    rng = np.random.default_rng(1)
    image = rng.random((20, 20))
    for order in (1, -1, 1):  # so that the image moves
        quench.Model(ECHO).solve({"a": DIGITS})  # overwrites the region
        args = {"cost": 9 * rng.normal(size=(20, 20, 2)), "image": image}
        r = model.solve(dict(list(args.items())[::order]))
        fresh = copy.copy(model).solve(args)
        assert (r.status, r.terms, r.reports) == ("optimal", fresh.terms, fresh.reports)


def test_names_survive_a_pickle() -> None:
    Path("network").write_text("""network n {}
        variable rain { type discrete [2] { yes, no }; }
        variable grass { type discrete [2] { wet, dry }; }
        probability (rain) { table 0.3, 0.7; }
        probability (grass | rain) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }""")
    shifts = quench.Model("model m { labels Who = {ann, bo}  labels Shift = {day, night}  var x[Who] in Shift }")
    for model, fix, named in [
        (quench.load("network", format="bif"), {"grass": "wet"}, {"rain": "yes", "grass": "wet"}),
        (shifts, {"x[bo]": "night"}, {"x[ann]": "day", "x[bo]": "night"}),
    ]:
        r = copy.copy(model).solve(fix=fix)
        assert r.named == pickle.loads(pickle.dumps(r)).named == named


@pytest.mark.parametrize("sets", [[[0, 1, 2], [2, 3]], [{2, 1, 0}, {3, 2}], (np.arange(3), range(2, 4))])
def test_sets(sets: Any) -> None:
    model = quench.Model("model m { param groups sets  var x[4] in 2  clique for c in groups: size(c) * count(x[c] == 1) }")
    assert model.evaluate([1, 0, 1, 1], {"groups": sets}).energy == 3 * 2 + 2 * 2


def test_labels_of_any_size_and_shape() -> None:
    model = quench.Model("""model m {
        param keep[3] = [1, 0, 1]
        var a in {-70000, 5000000000}  var b[3] in {-1, 1} where keep  var c[2, 1] in 200
        unary: -a / 1e9  unary for i in b: -b[i]  unary for p in c: -c[p]
        report nothing = mean(keep[i] for i in 3 where keep[i] > 1)
    }""")
    solved = model.solve()
    for r in (solved, pickle.loads(pickle.dumps(solved)), copy.deepcopy(solved)):
        assert {name: r[name].tolist() for name in r} == {"a": 5000000000, "b": [1, -1, 1], "c": [[199], [199]]}
        assert {name: mask.tolist() for name, mask in r.masks.items()} == {"b": [True, False, True]}
        assert math.isnan(r.reports["nothing"])
        assert r.to_dict() == solved.to_dict()
        assert model.evaluate(r).energy == r.energy


def test_vector_labels_add_an_axis() -> None:
    Path("v.mrf").write_text("model v { var f[3] in [-1..1, 2] where [1, 0, 1]  unary for i in f: f[i, 1] - f[i, 0] }")
    model = quench.load("v.mrf")
    solved = model.solve()
    for r in (solved, pickle.loads(pickle.dumps(solved))):
        assert r["f"].tolist() == [[1, 0], [-1, 0], [1, 0]]
        assert r.masks["f"].tolist() == [True, False, True]
        assert model.evaluate(r).energy == model.evaluate(r["f"]).energy == -2


def test_a_result_has_every_key_of_the_command_line() -> None:
    Path("m.mrf").write_text("model m { labels L = {on, off}  param w = 2  var a in L  unary: w * (a == on) }")
    printed = json.loads(subprocess.check_output(["quench", "solve", "m.mrf", "--json"]))
    r = quench.load("m.mrf").solve()
    assert r.to_dict().keys() == printed.keys()
    for key in printed.keys() - {"seconds", "trace", "provenance"}:
        assert getattr(r, key) == printed[key], key
    with pytest.raises(AttributeError, match=r"result\['a'\]"):
        _ = r.a
    with pytest.raises(KeyError, match="no variable b; it has a"):
        r["b"]


def test_no_feasible_labeling_is_a_result() -> None:
    r = quench.Model("model m { var a in 2  unary hard: inf }").solve()
    assert (r.status, r.energy, r.bound, r.terms) == ("infeasible", math.inf, math.inf, {"hard": math.inf})


def test_settings_reach_the_solver(glass: quench.Model) -> None:
    first = glass.solve(None, "anneal", steps=5, seed=np.int32(3))
    assert (first.seed, first.steps, first.solver, first.bound) == (3, 5, "anneal", -math.inf)
    np.testing.assert_array_equal(glass.solve(None, "anneal", steps=5, seed=3, threads=1)["s"], first["s"])
    assert glass.solve(solver="icm", time=timedelta(milliseconds=30)).provenance["time"] == 0.03
    assert glass.solve(steps=2, time=math.inf, workers=3).workers == 3
    assert glass.solve(solver="icm(seed = 9)", time="20ms").seed == 9
    first.save("start.npy")
    for start in (first, first["s"], first.labels, Path("start.npy")):
        assert glass.evaluate(start).energy == pytest.approx(first.energy)
        assert glass.solve(solver="icm", steps=1, start=start).provenance["start"] == (first["s"].ravel() > 0).tolist()


def test_files_follow_the_working_directory(potts: quench.Model) -> None:
    cost = np.random.default_rng(2).normal(size=(3, 3, 2))
    Path("é folder").mkdir()
    os.chdir("é folder")
    np.save("cost.npy", cost)
    r = potts.solve({"cost": Path("cost.npy")})
    potts.export("potts.uai", {"cost": cost})
    flat = quench.load("potts.uai")
    r.save("r.json")
    os.chdir("..")
    copy.copy(r).save("copy.json")
    assert flat.solve().energy == pytest.approx(r.energy)
    Path("seen.evid").write_text(f"1 0 {1 - r['x'][0, 0]}")
    assert flat.solve(evidence="seen.evid")["x"][0] != r["x"][0, 0]
    assert flat.solve(fix={"x[0]": 1 - r["x"][0, 0]})["x"][0] != r["x"][0, 0]
    for stored in (quench.load_result("é folder/r.json"), quench.replay("é folder/r.json"), quench.replay("copy.json")):
        np.testing.assert_array_equal(stored["x"], r["x"])


def test_replay_takes_the_arrays_that_were_too_large_to_store(potts: quench.Model) -> None:
    cost = np.random.default_rng(3).normal(size=(40, 40, 2))
    r = potts.solve({"cost": cost})
    r.save("r.json")
    assert quench.replay("r.json", {"cost": cost}).energy == r.energy
    with pytest.raises(quench.Error, match="cost"):
        quench.replay("r.json", {"cost": cost + 1})


def test_a_mistake_in_a_model_has_the_compilers_message() -> None:
    with pytest.raises(quench.Error, match=r"(?s)model:2:8: .*sied.*\^\^.*did you mean side"):
        quench.Model("model m { var side in 2\nunary: sied }")
    with pytest.raises(quench.Error, match=r"missing\.mrf"):
        quench.load("missing.mrf")


COST = np.zeros((2, 2, 2))


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ({}, {}, "param cost has no value"),
        ({"cost": COST, "lamda": 1}, {}, "did you mean lambda?"),
        ({"cost": COST[0]}, {}, "it needs 3 axes"),
        ({"cost": COST * np.nan}, {}, "NaN"),
        ({"cost": np.ma.array(COST, mask=COST == 0)}, {}, "NaN"),
        ({"cost": COST * 1j}, {}, "param cost: it holds complex128"),
        ({"cost": [["a"]]}, {}, "must hold real numbers"),
        ({"cost": None}, {}, "param cost: it is None"),
        ({"cost": [[1, None]]}, {}, "it holds None"),
        ({"cost": len}, {}, "builtin_function_or_method"),
        ({"cost": [[0.5], [1, 2]]}, {}, "row 0 holds 0.5"),
        ({"cost": [[[1]], [[1], [2]]]}, {}, "rows differ"),
        ({"cost": "missing.npy"}, {}, "missing.npy"),
        (COST, {}, "params are given by name"),
        ({"cost": COST}, {"solver": "vcyle"}, "did you mean vcycle?"),
        ({"cost": COST}, {"solver": 3}, "solver must be text"),
        ({"cost": COST}, {"time": 0}, "time must be positive"),
        ({"cost": COST}, {"time": math.nan}, "time takes a number of seconds"),
        ({"cost": COST}, {"seed": 1.5}, "seed must be a whole number"),
        ({"cost": COST}, {"seed": -1}, "seed must be 0 or more"),
        ({"cost": COST}, {"seed": 1 << 70}, "seed: the number 1180591620717411303424 is out of range"),
        ({"cost": COST}, {"start": np.full((2, 2), 7)}, "not among its labels"),
    ],
)
def test_mistakes(potts: quench.Model, args: Any, options: dict[str, Any], message: str) -> None:
    with pytest.raises(quench.Error, match=re.escape(message)):
        potts.solve(args, **options)
    assert potts.solve({"cost": COST}).energy == 0


def test_values_as_numpy_gives_them(potts: quench.Model) -> None:
    r = potts.solve({"cost": np.zeros((1, 1, 2))}, fix={"x[0, 0]": np.float64(1)}, time=np.timedelta64(500, "ms"))
    assert (r["x"].tolist(), r.provenance["time"], r.named, r.levels) == ([[1]], 0.5, {}, [])
    with pytest.raises(quench.Error, match="is NaN"):
        potts.solve({"cost": [np.ma.array([[1, 2]], mask=[[1, 0]])]})


def test_an_estimated_energy_has_its_error() -> None:
    model = quench.Model("""model crf { param cost[H, W, 2]  var x[H, W] in 2  unary for p in x: cost[p, x[p]]
        pairwise for p, q in pairs(x): 0.01 * exp(-sum((p - q)^2) / 18) * (x[p] != x[q]) }""")
    costs = np.random.default_rng(0).normal(size=(90, 90, 2))
    assert model.solve({"cost": costs}).energy_error > 0
    assert model.solve({"cost": costs[:5, :5]}).energy_error == 0
