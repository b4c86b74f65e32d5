"""A sampler for users of dimod, which this module needs and the rest of the package does not."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import dimod
import numpy as np

from ._errors import Error
from ._model import Model
from ._request import Duration, whole_number

__all__ = ["Sampler"]

_SOURCE = """model bqm {
    param linear[N]
    param pairs[M, 3]
    param offset
    var x[N] in %s

    unary linear_biases for i in x: linear[i] * x[i]
    pairwise quadratic_biases for i, j, bias in rows(pairs): bias * x[i] * x[j]
    unary constant: offset
}"""


class Sampler(dimod.Sampler):  # type: ignore[misc]  # dimod has no types
    """Minimises binary quadratic models. `sample_ising` and `sample_qubo` come from dimod."""

    def __init__(self) -> None:
        self._models = {dimod.BINARY: Model(_SOURCE % "{0, 1}"), dimod.SPIN: Model(_SOURCE % "{-1, 1}")}

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords that `sample` takes."""
        return {name: [] for name in ("solver", "time_limit", "steps", "seed", "threads", "num_reads", "initial_state")}

    @property
    def properties(self) -> dict[str, Any]:
        """Facts about the sampler, of which there are none."""
        return {}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        solver: str | None = None,
        time_limit: Duration | None = None,
        steps: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        num_reads: int = 1,
        initial_state: Mapping[Any, int] | None = None,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """Return the best labeling of each of `num_reads` solves, whose seeds count up from `seed`.

        The limits are those of each solve. Each sample has a `bound` and a `status` beside its energy.
        """
        self.remove_unknown_kwargs(**unknown)  # dimod's way: a warning
        if whole_number(num_reads, "num_reads") < 1:
            raise Error(f"num_reads must be 1 or more, not {num_reads}")
        variables = list(bqm.variables)
        if not variables:
            return dimod.SampleSet.from_samples_bqm([], bqm)
        linear, pairs, offset = bqm.to_numpy_vectors(variables)
        args = {"linear": linear, "pairs": np.column_stack(pairs), "offset": offset}
        start = None
        if initial_state is not None:
            missing = [variable for variable in variables if variable not in initial_state]
            if missing:
                raise Error(f"initial_state has no value for the variable {missing[0]!r}")
            start = [initial_state[variable] for variable in variables]

        results = []
        for read in range(num_reads):
            own_seed = (seed or 0) + read if read else seed
            result = self._models[bqm.vartype].solve(
                args, solver, time=time_limit, steps=steps, seed=own_seed, threads=threads, start=start
            )
            results.append(result)
            if result.stopped == "interrupted":
                break
        samples = np.array([result["x"] for result in results], np.int8)
        return dimod.SampleSet.from_samples_bqm(
            (samples, variables),
            bqm,
            bound=[result.bound for result in results],
            status=[result.status for result in results],
        )
