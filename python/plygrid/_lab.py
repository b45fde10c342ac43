"""Measuring speedup."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._command import Option, run
from ._result import Result


class Sweep(Result):
    """A sweep's summary. `runs` and `fits` are lists of flat records, as pandas and polars take them."""

    def __init__(self, fields: Mapping[str, Any], charts: Mapping[str, str]) -> None:
        super().__init__(fields)
        #: The report's charts as SVG, by name.
        self.charts = dict(charts)

    def __repr__(self) -> str:
        return f"Sweep(mode={self.mode!r}, {len(self.runs)} runs, {len(self.fits)} fits, ...)"

    def _repr_html_(self) -> str:
        shown = (self.charts[name] for name in ("speedup", "latency") if name in self.charts)
        return "".join(f'<div style="max-width: 48em">{chart}</div>' for chart in shown)


def speedup(*, out: str | Path | None = None, **options: Option) -> Sweep:
    """Measures speedup against workers and latency, as `plygrid lab speedup` does.

    The report is kept, and a sweep resumes, only if `out` names a folder.
    """
    with TemporaryDirectory() as scratch:
        folder = Path(out or scratch)
        summary = run("lab speedup", {**options, "out": folder})
        return Sweep(summary, {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.svg")})
