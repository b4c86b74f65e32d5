import re
from typing import Any

import numpy as np
import pandas as pd
import pytest

import quench

ASSIGN = """model assign {
    param jobs table
    labels Worker = jobs.worker
    labels Task = jobs.task
    var x[Worker] in Task
    unary for job in jobs: job.unit_cost * (x[job.worker] == job.task)
    pairwise for v, w in pairs(x): inf * (x[v] == x[w])
}"""
JOBS = {
    "worker": ["zoë", "zoë", "bo", "bo"],
    "task": ["weld", "spot weld", "weld", "spot weld"],
    "Unit cost": [3, 2, 1, 4],
    "remark": [None, "late", np.nan, ""],
}
FRAME = pd.DataFrame(JOBS)


@pytest.mark.parametrize(
    "jobs",
    [
        JOBS,
        {name: np.array(cells) for name, cells in JOBS.items()},
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.astype({"worker": "category"}).iloc[::-1],
        FRAME.to_records(),
    ],
)
def test_tables(jobs: Any) -> None:
    r = quench.Model(ASSIGN).solve({"jobs": jobs})
    assert (r.energy, r.named) == (3, {"x[zoë]": "spot weld", "x[bo]": "weld"})
    r.save("r.json")
    assert quench.replay("r.json", {"jobs": jobs}).energy == 3


def test_dates_are_words() -> None:
    r = quench.Model(ASSIGN).solve({"jobs": FRAME.assign(task=pd.to_datetime(["2024-01-02", "2024-03-04"] * 2))})
    assert r.named["x[bo]"] == "2024-01-02"


def test_a_long_table_in_shared_memory() -> None:
    model = quench.Model("model m { param t table  var x[size(t)] in 2  unary for i in x: t.gain[i] * x[i] }")
    for seed in range(2):
        gain = np.random.default_rng(seed).normal(size=2000)
        np.testing.assert_array_equal(model.solve({"t": {"gain": gain}})["x"], gain < 0)


@pytest.mark.parametrize(
    ("jobs", "message"),
    [
        (JOBS | {"worker": ["a", np.nan, "b", "b"]}, "row 1, counting from 0, has no value for worker"),
        (FRAME.convert_dtypes().assign(task=lambda t: t.task.shift()), "row 0, counting from 0, has no value for task"),
        (JOBS | {"Unit cost": [1, 2, None, 4]}, "row 2, counting from 0, has no value for Unit cost"),
        (JOBS | {"Unit cost": np.ma.array([1, 2, 3, 4], mask=[0, 0, 0, 1])}, "row 3, counting from 0"),
        (JOBS | {"Unit cost": list("abcd")}, "holds words"),
        (JOBS | {"Unit cost": [1]}, "differ in length"),
        (JOBS | {"Unit cost": 1}, "the column Unit cost must be a list"),
        (np.ones((2, 3)), "a DataFrame or a dict of columns"),
        ({}, "takes a table with a header"),
    ],
)
def test_mistakes(jobs: Any, message: str) -> None:
    with pytest.raises(quench.Error, match=re.escape(message)):
        quench.Model(ASSIGN).solve({"jobs": jobs})


def test_words_do_not_fill_an_array() -> None:
    with pytest.raises(quench.Error, match="its column worker holds words"):
        quench.Model("model m { param a[N, M] }").solve({"a": FRAME})


CHEAPEST = """model cheapest {
    param jobs table
    labels Worker = jobs.worker
    labels Task = jobs.task
    var x[Worker] in Task
    unary for job in jobs: job.cost * (x[job.worker] == job.task)
}"""


def jobs_of(first: object, second: object) -> pd.DataFrame:
    return pd.DataFrame({"worker": [first, first, second, second], "task": list("uvuv"), "cost": [1, 2, 4, 3]})


@pytest.mark.parametrize("first", [10**15, 2**60, -(2**62)])
def test_long_identifiers_keep_their_digits(first: int) -> None:
    jobs = jobs_of(first, first + 1)
    jobs.to_csv("jobs.csv")
    for given in (jobs, jobs.astype({"worker": "Int64"}), jobs.to_dict("list"), jobs.to_dict("records"), "jobs.csv"):
        assert quench.Model(CHEAPEST).solve({"jobs": given}).named == {f"x[{first}]": "u", f"x[{first + 1}]": "v"}


@pytest.mark.parametrize("codes", [("007", "7"), ("1000", "1E3")])
def test_codes_that_are_one_number_are_not_merged(codes: tuple[str, str]) -> None:
    jobs_of(*codes).to_csv("jobs.csv")
    with pytest.raises(quench.Error, match="holds both {} and {}".format(*codes)):
        quench.Model(CHEAPEST).solve({"jobs": "jobs.csv"})


def test_two_columns_of_one_name_are_refused() -> None:
    jobs = jobs_of("ann", "bob")
    with pytest.raises(quench.Error, match="two columns cost"):
        quench.Model(CHEAPEST).solve({"jobs": pd.concat([jobs, jobs.cost], axis=1)})


def test_a_labeling_by_name_survives_sorting() -> None:
    model, jobs = quench.Model(CHEAPEST), jobs_of("ann", "bob").assign(unread=pd.Timedelta("1h"))
    r = model.solve({"jobs": jobs})
    for labeling in (r, r.named):
        assert model.evaluate(labeling, {"jobs": jobs.sort_values("cost", ascending=False)}).named == r.named


def test_sets_and_instances_from_pandas() -> None:
    model = quench.Model("model m { param groups sets param a = 1 var x[4] in 2 clique for c in groups: -a * sum(x[c]) }")
    groups = pd.DataFrame({"group": [0, 1, 1], "site": [0, 1, 2]}).groupby("group").site.agg(list)
    for given in (groups, groups.to_numpy(), groups.to_dict().values()):
        assert model.solve({"groups": given}).energy == -3
    runs = quench.sweep(model, {"groups": groups}, instances=pd.DataFrame({"a": [1, 2]}))
    assert [run.energy for run in runs] == [-3, -6]
    with pytest.raises(quench.Error, match="without its labeling"):
        model.solve({"groups": groups}, start=runs[0])
