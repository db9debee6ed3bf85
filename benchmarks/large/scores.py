"""Scores the runs on one problem by the common timings, and prints the comparison."""

import statistics
from dataclasses import dataclass

from .problems import BLOCKFIT, Point, Problem, Run, Times, label

GOAL = 0.97


@dataclass(order=True)
class Arrival:
    """When a run first held a point that reaches the goal. One that never did gives its whole time."""

    is_missed: bool
    seconds: float

    def __str__(self) -> str:
        return f"{'>' if self.is_missed else ''}{self.seconds:.1f}"


@dataclass
class Scoring:
    """A point's score is the best known time over its own, as one compiler builds both."""

    times: Times
    compiler: str | None = None  # by default, the one that the run itself used

    def score(self, run: Run, point: Point) -> float:
        times = self.times[self.compiler or ("nvcc" if run.tuner == BLOCKFIT else "NVRTC")]
        return min(times.values()) / times[label(point)]

    def arrival(self, run: Run) -> Arrival:
        reached = (Arrival(False, seconds) for seconds, point in run.bests if self.score(run, point) >= GOAL)
        return next(reached, Arrival(True, run.seconds))

    def median_arrival(self, runs: list[Run]) -> Arrival:
        return sorted(map(self.arrival, runs))[len(runs) // 2]

    def last_score(self, runs: list[Run]) -> float:
        return statistics.median(self.score(run, run.bests[-1][1]) for run in runs)


def whole_time(runs: list[Run]) -> Arrival:
    return Arrival(False, statistics.median(run.seconds for run in runs))


def ratio(ours: Arrival, theirs: Arrival) -> str:
    if ours.is_missed:
        return "neither reached it" if theirs.is_missed else f"{BLOCKFIT} did not reach it"
    return f"{'under ' if theirs.is_missed else ''}{ours.seconds / theirs.seconds:.2f}"


def show_table(tuners: dict[str, list[Run]], scoring: Scoring) -> None:
    print(f"{'medians':24}{f'to {GOAL}, s':>12}{'whole, s':>10}{'tries':>7}{'last score':>12}  each run")
    for name, runs in tuners.items():
        tries = statistics.median(run.tries for run in runs)
        cells = f"{scoring.median_arrival(runs)!s:>12}{whole_time(runs).seconds:10.1f}{tries:7.0f}"
        print(f"{name:24}{cells}{scoring.last_score(runs):12.3f} ", *map(scoring.arrival, runs))


def show(problem: Problem, runs: list[Run], times: Times) -> None:
    print(f"\n{problem.kernel}, {len(problem.points)} points, of which {len(times['nvcc'])} were timed again")
    for compiler, microseconds in times.items():
        best = min(microseconds, key=microseconds.__getitem__)
        print(f"The best known with {compiler} is {best}, at {microseconds[best]:.1f} us.")
    tuners = {run.tuner: [each for each in runs if each.tuner == run.tuner] for run in runs}
    show_table(tuners, Scoring(times))

    ours = tuners.pop(BLOCKFIT, None)
    if not ours or not tuners:
        return
    if problem.is_large:
        print(f"{BLOCKFIT}'s time to {GOAL} over the quickest strategy's:")
        for scoring in (Scoring(times, compiler) for compiler in [None, *times]):
            theirs = min(map(scoring.median_arrival, tuners.values()))
            code = f"{scoring.compiler}'s code for both" if scoring.compiler else "each tuner's own code"
            print(f"  on {code}: {ratio(scoring.median_arrival(ours), theirs)}")
    else:
        theirs = whole_time(tuners["brute_force"])
        print(f"{BLOCKFIT}'s time over the whole exhaustive search's:")
        print(f"  to {GOAL}: {ratio(Scoring(times).median_arrival(ours), theirs)}")
        print(f"  with its last build: {ratio(whole_time(ours), theirs)}")
