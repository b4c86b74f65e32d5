"""Times one job of main.go, from arrays to labels, by quench and by PyMaxflow if it is installed."""

import importlib.util
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import quench

Arrays = dict[str, NDArray[np.float64]]
Segment = Callable[[Arrays], tuple[float, NDArray[Any]]]

RIGHT = np.array([[0, 0, 0], [0, 0, 1], [0, 0, 0]])
DOWN = RIGHT.T


def by_quench(source: str, weight: float) -> Segment:
    model = quench.Model(source)

    def segment(arrays: Arrays) -> tuple[float, NDArray[Any]]:
        result = model.solve({**arrays, "lambda": weight})
        return result.energy, result["x"]

    return segment


def by_pymaxflow(weight: float) -> Segment:
    """Use the quickest way that PyMaxflow has: memory reserved, whole grids at once, and each edge added once."""
    import maxflow

    def segment(arrays: Arrays) -> tuple[float, NDArray[Any]]:
        cost = arrays["cost"]
        graph = maxflow.Graph[float](cost.size // 2, cost.size)
        nodes = graph.add_grid_nodes(cost.shape[:2])
        if "image" in arrays:
            image = arrays["image"]
            for axis, structure in enumerate((DOWN, RIGHT)):
                weights = weight * np.exp(-2 * (image - np.roll(image, -1, axis)) ** 2)
                graph.add_grid_edges(nodes, weights, structure, symmetric=True)
        else:
            graph.add_grid_edges(nodes, weight, DOWN + RIGHT, symmetric=True)
        graph.add_grid_tedges(nodes, cost[..., 1], cost[..., 0])
        return graph.maxflow(), graph.get_grid_segments(nodes)

    return segment


def measure(segment: Segment, frames: list[Arrays], calls: int) -> dict[str, object]:
    seconds, energies = [], [0.0] * len(frames)
    for call in range(calls):
        began = time.perf_counter()
        energy, _ = segment(frames[call % len(frames)])
        seconds.append(time.perf_counter() - began)
        energies[call % len(frames)] = energy
    return {"first": seconds[0], "seconds": statistics.median_high(seconds), "energies": energies}


def main() -> None:
    job = json.loads(sys.argv[1])
    frames = [{name: np.load(file) for name, file in files.items()} for files in job["frames"]]
    ways = {"quench": by_quench(job["model"], job["lambda"])}
    if importlib.util.find_spec("maxflow"):
        ways["pymaxflow"] = by_pymaxflow(job["lambda"])
    print(json.dumps({name: measure(segment, frames, job["calls"]) for name, segment in ways.items()}))


if __name__ == "__main__":
    main()
