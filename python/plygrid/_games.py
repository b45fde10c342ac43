"""Solving positions, and finding their values."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._command import BadInput, Option, run
from ._result import Result


def solve(position: str, /, **options: Option) -> Result:
    """Searches or solves a position, as `plygrid solve` does."""
    return Result(run("solve", options, position))


def value(position: str, /, **options: Option) -> Result:
    """A short game's canonical value, temperature and mean, as `plygrid value` gives them."""
    return Result(run("value", options, position), position)


def solve_batch(positions: Iterable[str], /, **options: Option) -> list[Result]:
    """Solves many positions at once. The results are in their order."""
    return _batch("solve", positions, options)


def value_batch(positions: Iterable[str], /, **options: Option) -> list[Result]:
    """Finds the values of many positions at once. The results are in their order."""
    return _batch("value", positions, options)


def _batch(command: str, positions: Iterable[str], options: Mapping[str, Option]) -> list[Result]:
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
        return [Result(row, row["input"]) for row in run(command, {**options, "batch": path})["results"]]


def graph(game: str, network: Any) -> str:
    """The position of a game such as `snort` on a networkx graph. Moves name its nodes by their places, from 0."""
    import networkx

    if network.is_directed() or network.is_multigraph() or networkx.number_of_selfloops(network):
        raise BadInput("a game is played on a simple graph: undirected, with no loops or parallel edges")
    return f"{game}:graph6({networkx.to_graph6_bytes(network, header=False).decode().strip()})"
