"""Interleaved rounds and the statistics on them."""

import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float
    """Half the width of a 95% interval."""

    def __float__(self) -> float:
        return self.value


def interleave(trials: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Runs every trial once per round, after a round of warming up that is not kept."""
    samples: dict[str, list[float]] = {name: [] for name in trials}
    shuffler = random.Random(0)
    for _ in range(1 + rounds):
        # Shuffled, so that none always inherits the same neighbour's leftovers.
        for name in shuffler.sample(list(trials), len(trials)):
            samples[name].append(trials[name]())
    return {name: values[1:] for name, values in samples.items()}


def median(values: Sequence[float]) -> Estimate:
    resampler = random.Random(0)
    medians = [statistics.median(resampler.choices(values, k=len(values))) for _ in range(1000)]
    cuts = statistics.quantiles(medians, n=40)
    return Estimate(statistics.median(values), (cuts[-1] - cuts[0]) / 2)


def added(values: Sequence[float], bare: Sequence[float]) -> Estimate:
    """Paired by round, which cancels the machine's slow drift."""
    return median([value - base for value, base in zip(values, bare, strict=True)])


def percent_slower(values: Sequence[float], bare: Sequence[float]) -> Estimate:
    return median([100 * (value / base - 1) for value, base in zip(values, bare, strict=True)])
