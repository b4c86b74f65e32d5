"""The child process: threads, fork, death and Ctrl-C."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import quench
from quench import _child, _memory

Script = Callable[[str], subprocess.Popen[str]]
PATIENCE = 60  # seconds, after which a test has hung


def solves_right(model: quench.Model, seed: int) -> bool:
    rng = np.random.default_rng(seed)
    cost = rng.normal(size=(rng.integers(1, 400), 200, 2))
    return np.array_equal(model.solve({"cost": cost, "lambda": 0})["x"], cost.argmin(2))


def wait_for_progress(program: subprocess.Popen[str]) -> None:
    seen = ""
    while "solving with" not in seen:
        character = program.stderr.read(1)
        assert character, seen
        seen += character


def test_threads_share_one_child(potts: quench.Model) -> None:
    child = _child.current()
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(solves_right, [potts] * 60, range(60)))
    assert _child.current() is child


def test_a_long_solve_holds_up_no_other_and_its_death_is_an_error(potts: quench.Model, glass: quench.Model) -> None:
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(glass.solve, None, "anneal", time=PATIENCE)
        time.sleep(1)
        assert solves_right(potts, 0)
        assert not long.done()
        _child.current().process.kill()
        with pytest.raises(quench.Error, match="ended by signal 9"):
            long.result(PATIENCE)
    assert solves_right(potts, 1)


def test_models_and_results_outlive_the_child(potts: quench.Model) -> None:
    args = {"cost": np.random.default_rng(0).normal(size=(4, 4, 3))}
    before = potts.solve(args)
    stored = before.to_dict()
    potts.export("m.uai", args)
    loaded = quench.load("m.uai")
    for _ in range(3):
        _child.current().process.kill()
        assert potts.solve(args, start=before).energy == before.energy
        assert loaded.solve().energy == pytest.approx(before.energy)
        assert before.to_dict() == stored
    assert before.provenance == stored["provenance"]
    assert before.provenance["data"]["cost"]["data"] == args["cost"].ravel().tolist()
    Path("m.uai").write_text("MARKOV 1 2 0")
    _child.current().process.kill()
    with pytest.raises(quench.Error, match=r"m\.uai has changed"):
        loaded.solve()


def test_objects_are_released(potts: quench.Model) -> None:
    r = potts.solve({"cost": np.zeros((1, 1, 2))})
    handle = r._handle.number
    del r
    with pytest.raises(quench.Error, match="names nothing"):
        quench._call.call(lambda _: {"op": "card", "handle": handle})


@pytest.mark.parametrize(("name", "answer"), [("share", None), ("_memory_file", -1)], ids=["Windows", "macOS"])
def test_as_on_other_systems(potts: quench.Model, monkeypatch: pytest.MonkeyPatch, name: str, answer: object) -> None:
    monkeypatch.setattr(_memory, name, lambda: answer)
    _child.current().kill()
    try:
        assert all(solves_right(potts, seed) for seed in range(5))
    finally:
        _child.current().kill()


def test_without_room_for_shared_memory(script: Script) -> None:
    with script("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        print(potts.solve({"cost": np.ones((50, 50, 2))}))
    """) as program:
        assert program.communicate(timeout=PATIENCE) == ("energy 2500 (optimal)\n", "")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(potts: quench.Model, method: str) -> None:
    costs = np.random.default_rng(0).normal(size=(4, 30, 30, 2))
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map_async(potts.solve, [{"cost": cost} for cost in costs]).get(PATIENCE)
    for cost, r in zip(costs, results, strict=True):
        assert r.energy == potts.solve({"cost": cost}).energy == potts.evaluate(r, {"cost": cost}).energy


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_while_another_thread_solves(potts: quench.Model, glass: quench.Model) -> None:
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(glass.solve, None, "anneal", time=0.5)
        time.sleep(0.1)
        forked = multiprocessing.get_context("fork").Process(target=lambda: os._exit(not solves_right(potts, 0)))
        forked.start()
        forked.join(PATIENCE)
        assert forked.exitcode == 0
        assert long.result(PATIENCE).status == "feasible"


def test_an_exception_from_a_signal_handler_leaves_all_usable(potts: quench.Model, glass: quench.Model) -> None:
    def give_up(*_: object) -> None:
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(TimeoutError):
            glass.solve(None, "anneal", time=PATIENCE)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert solves_right(potts, 0)


def test_ctrl_c_gives_the_best_so_far_and_another_stops_the_program(script: Script) -> None:
    with script("""
        r = glass.solve(None, "anneal", time=60, progress=True)
        print(r.stopped, r.energy < 0, r.energy == glass.evaluate(r["s"]).energy)
        quench._call.SECONDS_TO_INSIST = 60
        glass.solve(None, "anneal", time=60)
        print("not reached")
    """) as program:
        wait_for_progress(program)
        os.killpg(program.pid, signal.SIGINT)
        assert program.stdout.readline() == "interrupted True True\n"
        time.sleep(0.3)
        os.killpg(program.pid, signal.SIGINT)
        out, err = program.communicate(timeout=PATIENCE)
    assert out == ""
    assert err.endswith("KeyboardInterrupt\n")


def test_ctrl_c_stops_a_loop_of_quick_solves(script: Script) -> None:
    with script("""
        quench._call.SECONDS_TO_AIM = 30  # on a busy machine no solve is quick
        cost = np.random.default_rng(0).normal(size=(40, 40, 2))
        best = potts.solve({"cost": cost}).energy
        for _ in range(20):
            try:
                print("looping")
                while True:
                    assert potts.solve({"cost": cost}).energy == best
            except KeyboardInterrupt:
                pass
    """) as program:
        while program.stdout.readline():
            time.sleep(0.02)
            os.killpg(program.pid, signal.SIGINT)
        assert program.communicate(timeout=PATIENCE) == ("", "")
    assert program.returncode == 0


def test_the_child_ends_with_its_parent(script: Script) -> None:
    with script('glass.solve(None, "anneal", time=600, progress=True)') as program:
        wait_for_progress(program)
        program.kill()
        program.communicate(timeout=PATIENCE)  # the child shares standard error, which closes when both have gone
    assert program.returncode == -signal.SIGKILL


def test_a_program_prints_nothing_and_starts_no_thread(script: Script) -> None:
    with script('glass.solve(None, "anneal", time=0.8); import threading; print(threading.active_count())') as program:
        assert program.communicate(timeout=PATIENCE) == ("1\n", "")


def test_a_result_in_a_new_child_saves_the_same_files_and_spares_its_inputs() -> None:
    model = quench.Model("""model m {
        param keep[N]
        var x[N] in {7, -2, 3} where keep
        var y in 1..4
        var z[2] in 3
        unary for i in x: abs(x[i] - 2 * i + 2)
        clique: abs(y - 3) - sum(z)
    }""")
    args = {"keep": [1, 0, 1, 1, 1]}
    model.solve(args).save("start.npz")
    r = model.solve(args, "icm", start="start.npz")
    r.save("before.sol")
    r.save("r.json")
    _child.current().process.kill()
    for again in (r, quench.load_result("r.json")):
        again.save("after.sol")
        assert Path("after.sol").read_text() == Path("before.sol").read_text() == "1 2 2 0 2 2 2\n"
        with pytest.raises(quench.Error, match="an input of this run"):
            again.save("start.npz")


def test_a_summary_outlives_the_child() -> None:
    model = quench.Model("model m { param a var x in 3 unary: a * (x + 1) report none = 0 / (x * 0) }")
    np.savetxt("a.csv", [2])
    runs = quench.sweep(model, vary={"a": [1, np.inf, "a.csv"]}, solvers=["icm", "exact"], seeds=2)
    before = runs.table("csv"), runs._repr_mimebundle_()["text/plain"]
    runs.save_plots("before.svg")
    _child.current().process.kill()
    for again in (runs, pickle.loads(pickle.dumps(runs))):
        assert (again.table("csv"), again._repr_mimebundle_()["text/plain"]) == before
        again.save_plots("after.svg")
        assert Path("after.svg").read_text() == Path("before.svg").read_text()
        with pytest.raises(quench.Error, match="already uses this file"):
            again.save("a.csv")


def test_a_deleted_model_is_released_without_another_call() -> None:
    model = quench.Model("model m { var x in 2 }")
    handle = model._handle.number
    del model
    assert handle not in _child.current().released
    with pytest.raises(quench.Error, match="names nothing"):
        quench._call.call(lambda _: {"op": "card", "handle": handle})


def test_no_file_goes_to_another_place_than_was_named(potts: quench.Model, tmp_path: Path) -> None:
    r = potts.solve({"cost": np.zeros((1, 1, 2))})
    with pytest.raises(quench.Error, match=r"caf.*npy' is not valid UTF-8"):
        r.save(os.fsdecode(b"caf\xe9.npy"))
    os.mkdir("gone")
    os.chdir("gone")
    os.rmdir("../gone")
    with pytest.raises(quench.Error):
        r.save("lost.npy")
    assert solves_right(potts, 0)
    assert list(tmp_path.iterdir()) == []


def test_dropping_a_result_runs_no_python_code(potts: quench.Model) -> None:
    """A Ctrl-C that arrived in such code would be lost."""
    results = [potts.solve({"cost": np.zeros((2, 2, 2))})]
    calls: list[str] = []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    try:
        results.clear()
    finally:
        sys.setprofile(None)
    assert calls == []
    assert _child.current().released
