"""Reads what `sweep --csv` writes. suite/recording.hpp says what the fields mean."""

import csv
import itertools
from dataclasses import dataclass, field
from pathlib import Path

Fields = dict[str, str]
Point = tuple[int, ...]


@dataclass
class Table:
    kernel: str
    axes: dict[str, list[int]] = field(default_factory=dict)  # the block sizes come first
    candidates: dict[int, Fields] = field(default_factory=dict)  # the compiled ones, by index

    def points(self) -> list[Point]:
        """By index, skipped ones included."""
        return list(itertools.product(*self.axes.values()))


@dataclass
class Case:
    table: Table
    fields: Fields
    timings: dict[int, Fields] = field(default_factory=dict)  # of the candidates that fit, by index

    def scores(self) -> dict[Point, float]:
        """The best time over each candidate's."""
        points = self.table.points()
        times = {points[index]: float(timing["ns"]) for index, timing in self.timings.items()}
        best = min(times.values())
        return {point: best / ns for point, ns in times.items()}

    def choice(self, rule: str) -> Point | None:
        index = int(self.fields[rule])
        return self.table.points()[index] if index >= 0 else None


def read_cases(path: Path) -> dict[tuple[str, str], Case]:
    """By kernel and size."""
    with path.open(newline="") as file:
        lines = list(csv.reader(file))
    if lines[:1] != [["version", "2"]]:
        raise ValueError(f"{path} is not from this version of the sweep")
    names = {line[0][1:]: line[1:] for line in lines if line[0].startswith("#")}
    cases: dict[tuple[str, str], Case] = {}
    for kind, *values in lines[1 + len(names) :]:
        fields = dict(zip(names[kind], values, strict=False))
        if kind == "kernel":
            table = Table(fields["name"])
        elif kind == "axis":
            table.axes[fields["name"]] = [int(point) for point in values[1:]]
        elif kind == "candidate":
            table.candidates[int(fields["index"])] = fields
        elif kind == "case":
            case = cases[table.kernel, fields["size"]] = Case(table, fields)
        else:
            case.timings[int(fields["index"])] = fields
    return cases
