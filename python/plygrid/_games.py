"""Solving positions, finding their values, and checking games and proofs."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._command import BadInput, Operand, Option, run
from ._result import Result

#: Some positions, or the path of a file with one on each line.
Positions = Iterable[str] | os.PathLike[str]


def solve(position: str, /, **options: Option) -> Result:
    """Searches or solves a position, as `plygrid solve` does."""
    return Result(run("solve", options, position))


def value(position: str, /, **options: Option) -> Result:
    """A short game's canonical value, temperature and mean, as `plygrid value` gives them."""
    return Result(run("value", options, position), position)


def compare(first: str, second: str, /, **options: Option) -> Result:
    """The `relation` of two short games, as `plygrid compare` gives it."""
    return Result(run("compare", options, first, second))


def moves(position: str, /, **options: Option) -> Result:
    """A position's legal `moves`, as `plygrid moves` lists them."""
    return Result(run("moves", options, position))


def table(game: str, /, *, for_: Mapping[str, str | range] | str | None = None, **options: Option) -> Result:
    """The `cells` of a family of positions, as `plygrid table` finds them. `for_`, `rows` and `cols` take ranges."""
    if isinstance(for_, Mapping):
        for_ = ",".join(f"{name}={_span(values)}" for name, values in for_.items())
    spans = {name: _span(value) for name, value in options.items() if isinstance(value, range)}
    return Result(run("table", {**options, **spans, "for": for_}, game))


def _span(values: str | range) -> str:
    if not isinstance(values, range):
        return values
    if values.step != 1:
        raise BadInput(f"a table takes every value between two ends, and not {values}")
    return f"{values.start}..{values.stop - 1}"


def check(problems: Operand, /, **options: Option) -> Result:
    """The verdicts on the compositions of a PDN file, or on one position, as `plygrid check` gives them."""
    return Result(run("check", options, problems))


def analyze(file: Operand, /, **options: Option) -> Result:
    """Analyses a file of draughts games and writes the reports, as `plygrid analyze` does."""
    return Result(run("analyze", options, file))


def replay(file: Operand, /, **options: Option) -> Result:
    """The `games` of a PDN or PGN file, as `plygrid replay` checks them."""
    return Result(run("replay", options, file))


def verify(proof: Operand, /, **options: Option) -> Result:
    """Checks a proof, as `plygrid verify` does."""
    return Result(run("verify", options, proof))


def solve_batch(positions: Positions, /, **options: Option) -> list[Result]:
    """Solves many positions at once. The results are in their order."""
    return _batch("solve", positions, options)


def value_batch(positions: Positions, /, **options: Option) -> list[Result]:
    """Finds the values of many positions at once. The results are in their order."""
    return _batch("value", positions, options)


def _batch(command: str, positions: Positions, options: Mapping[str, Option]) -> list[Result]:
    if isinstance(positions, os.PathLike):
        return [Result(row, row["input"]) for row in run(command, {**options, "batch": positions})["results"]]
    if isinstance(positions, str):
        raise BadInput("a batch is a list of positions, and not one")
    lines = list(positions)
    # A file of positions would skip such a line or split it, and the results would be out of step.
    for number, line in enumerate(lines, 1):
        if len(line.splitlines()) != 1 or line.strip()[:1] in ("", "#"):
            raise BadInput(f"position {number} is not one position on one line: {line!r}")
    if not lines:
        return []
    with TemporaryDirectory() as folder:
        path = Path(folder, "positions")
        path.write_text("\n".join(lines), encoding="utf-8")
        return _batch(command, path, options)


def graph(game: str, network: Any) -> str:
    """The position of a game such as `snort` on a networkx graph. Moves name its nodes by their places, from 0."""
    import networkx

    if network.is_directed() or network.is_multigraph() or networkx.number_of_selfloops(network):
        raise BadInput("a game is played on a simple graph: undirected, with no loops or parallel edges")
    return f"{game}:graph6({networkx.to_graph6_bytes(network, header=False).decode().strip()})"
