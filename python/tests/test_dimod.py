import dimod
import dimod.testing
import pytest

import quench


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("seed", range(3))
def test_the_optimum_is_that_of_dimods_exact_solver(vartype: str, seed: int) -> None:
    bqm = dimod.generators.gnp_random_bqm([3, "a", (0, 1), 0, "z", 7, 1, 2], 0.6, vartype, random_state=seed)
    bqm.scale(-1 if seed else 1)
    bqm.offset = 2.5
    samples = quench.dimod.Sampler().sample(bqm, num_reads=2)
    dimod.testing.assert_sampleset_energies(samples, bqm)
    best = dimod.ExactSolver().sample(bqm).first.energy
    assert (len(samples), samples.first.status) == (2, "optimal")
    assert (samples.first.energy, samples.first.bound) == pytest.approx((best, best))


def test_it_is_a_sampler() -> None:
    sampler = quench.dimod.Sampler()
    dimod.testing.assert_sampler_api(sampler)
    assert sampler.sample_ising({"a": 1}, {}).first.sample == {"a": -1}
    assert sampler.sample_qubo({("a", "a"): -1, ("a", "b"): 3, ("b", "b"): -2}, time_limit=1).first.energy == -2
    assert len(sampler.sample(dimod.BQM("SPIN"))) == 0
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        sampler.sample_ising({"a": 1}, {}, num_sweeps=10)


def test_a_start_is_matched_by_variable() -> None:
    bqm = dimod.BQM({"b": 0.1, "a": 0.1}, {("a", "b"): 1}, 0, "SPIN")
    for start in ({"a": 1, "b": -1}, {"a": -1, "b": 1}):
        assert quench.dimod.Sampler().sample(bqm, solver="icm", initial_state=start).first.sample == start
