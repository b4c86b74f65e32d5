"""Time one library's exact marginals of a UAI model, from its own model in memory to every variable's posterior.

    peers.py pyagrum|pgmpy MODEL.uai.gz EVIDENCE

It prints the seconds, and then the marginals of each variable in turn.
"""

from __future__ import annotations

import gzip
import math
import resource
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

MOST_BYTES = 8 << 30

if TYPE_CHECKING:  # pgmpy may come with a Python that cannot evaluate these
    Table = NDArray[np.float64]
    Factors = dict[tuple[int, ...], Table]


def read(path: str) -> tuple[list[int], Factors]:
    """Return the label counts, and one table for each set of variables. Each is scaled to 1, against overflow."""
    words = iter(gzip.decompress(Path(path).read_bytes()).split()[1:])
    counts = [int(next(words)) for _ in range(int(next(words)))]
    scopes = [[int(next(words)) for _ in range(int(next(words)))] for _ in range(int(next(words)))]
    factors: Factors = {}
    for scope in scopes:
        table = np.array([float(next(words)) for _ in range(int(next(words)))]).reshape([counts[v] for v in scope])
        key = tuple(sorted(scope))
        factors[key] = factors.get(key, 1) * table.transpose(np.argsort(scope)) / table.max()
    return counts, factors


def by_pyagrum(counts: list[int], factors: Factors, evidence: dict[int, int]) -> tuple[float, list[Table]]:
    """Run Shafer and Shenoy's propagation on a junction tree."""
    import pyagrum

    field = pyagrum.MarkovRandomField()
    for v, count in enumerate(counts):
        field.add(pyagrum.RangeVariable(f"v{v}", "", 0, count - 1))
    for scope, table in factors.items():
        factor = field.addFactor([f"v{v}" for v in scope])
        slowest_first = [scope.index(int(name[1:])) for name in reversed(factor.names)]
        factor.fillWith(table.transpose(slowest_first).ravel().tolist())
    began = time.perf_counter()
    engine = pyagrum.ShaferShenoyMRFInference(field)
    engine.setEvidence({f"v{v}": label for v, label in evidence.items()})
    engine.makeInference()
    marginals = [engine.posterior(v).toarray() for v in range(len(counts))]
    return time.perf_counter() - began, marginals


def by_pgmpy(counts: list[int], factors: Factors, evidence: dict[int, int]) -> tuple[float, list[Table]]:
    """Calibrate a junction tree once, and read each variable from its smallest clique."""
    from pgmpy import models
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.inference import BeliefPropagation

    network = getattr(models, "DiscreteMarkovNetwork", models.MarkovNetwork)()  # its name depends on the release
    network.add_nodes_from(range(len(counts)))
    observed = [((v,), np.eye(counts[v])[label]) for v, label in evidence.items()]
    for scope, table in [*factors.items(), *observed]:
        network.add_edges_from((u, v) for u in scope for v in scope if u < v)
        network.add_factors(DiscreteFactor(list(scope), table.shape, table))
    began = time.perf_counter()
    engine = BeliefPropagation(network)
    engine.calibrate()
    beliefs = sorted(engine.get_clique_beliefs().values(), key=lambda belief: math.prod(belief.cardinality))
    marginals = []
    for v in range(len(counts)):
        belief = next(belief for belief in beliefs if v in belief.variables)
        own = belief.marginalize([u for u in belief.variables if u != v], inplace=False).values
        marginals.append(own / own.sum())
    return time.perf_counter() - began, marginals


def main() -> None:
    """Run the library that the first argument names."""
    library, model, evidence_path = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    numbers = [int(word) for word in Path(evidence_path).read_text().split()]
    pairs = numbers[2 - len(numbers) % 2 :]
    run = {"pyagrum": by_pyagrum, "pgmpy": by_pgmpy}[library]
    seconds, marginals = run(*read(model), {pairs[i]: pairs[i + 1] for i in range(0, len(pairs), 2)})
    print(seconds, *np.concatenate(marginals).tolist())


if __name__ == "__main__":
    main()
