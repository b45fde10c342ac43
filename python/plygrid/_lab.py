"""Measuring speedup."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._command import Option, run
from ._result import Result

_TEXT_COLUMNS = ("mode", "position", "scheduler", "store")


class Sweep(Result):
    """A sweep's summary. `runs`, `fits` and `trials` are lists of flat records, as pandas and polars take them."""

    def __init__(self, fields: Mapping[str, Any], charts: Mapping[str, str]) -> None:
        super().__init__(fields)
        #: The report's charts as SVG, by name.
        self.charts = dict(charts)

    def __repr__(self) -> str:
        return f"Sweep(mode={self.mode!r}, {len(self.runs)} runs, {len(self.fits)} fits, ...)"

    def _repr_html_(self) -> str:
        shown = (self.charts[name] for name in ("speedup", "latency") if name in self.charts)
        return "".join(f'<div style="max-width: 48em">{chart}</div>' for chart in shown)


def _read_trials(path: Path) -> list[dict[str, Any]]:
    with open(path, encoding="utf-8", newline="") as file:
        return [
            {name: cell if name in _TEXT_COLUMNS else json.loads(cell or "null") for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


def speedup(*, out: str | Path | None = None, **options: Option) -> Sweep:
    """Measures speedup against workers and latency, as `plygrid lab speedup` does.

    The report is kept, and a sweep resumes, only if `out` names a folder.
    """
    with TemporaryDirectory() as scratch:
        folder = Path(out or scratch)
        summary = run("lab speedup", {**options, "out": folder})
        summary["trials"] = _read_trials(folder / "trials.csv")
        return Sweep(summary, {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.svg")})
