"""Search and solve games with plygrid, and measure its speedup.

Every function runs the `plygrid` command, and its keyword arguments are that command's flags:

    >>> import plygrid
    >>> plygrid.solve("W:W31,33,37:B19,26", workers=2).best_move
    '33-29'
"""

from ._cluster import Cluster, Job
from ._command import BadInput, Error
from ._games import analyze, check, compare, graph, moves, replay, solve, solve_batch, table, value, value_batch, verify
from ._lab import Sweep, speedup
from ._result import Result

__all__ = [
    "BadInput",
    "Cluster",
    "Error",
    "Job",
    "Result",
    "Sweep",
    "analyze",
    "check",
    "compare",
    "graph",
    "moves",
    "replay",
    "solve",
    "solve_batch",
    "speedup",
    "table",
    "value",
    "value_batch",
    "verify",
]
