"""What a command found."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._command import Error, run

_HEADLINES = ("state", "value", "outcome", "temperature", "mean", "result", "score", "depth", "best_move", "seconds")


class Result(dict[str, Any]):
    """The fields of a command's JSON, as attributes and as a dict."""

    def __init__(self, fields: Mapping[str, Any], position: str | None = None) -> None:
        super().__init__(fields)
        self._position = fields.get("full_position") or position

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no field {name!r}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def _headlines(self) -> list[tuple[str, Any]]:
        return [(name, self[name]) for name in _HEADLINES if self.get(name) is not None]

    def __repr__(self) -> str:
        if not self._headlines():
            return f"Result({super().__repr__()})"
        return f"Result({', '.join(f'{name}={found!r}' for name, found in self._headlines())}, ...)"

    def _repr_html_(self) -> str | None:
        if not self._headlines():
            return None
        rows = (f"<tr><th>{name}</th><td>{escape(str(found))}</td></tr>" for name, found in self._headlines())
        return f"{self._picture()}<table>{''.join(rows)}</table>"

    def _picture(self) -> str:
        with TemporaryDirectory() as folder:
            path = Path(folder, "position.svg")
            try:
                run("graph", {"depth": 0, "out": path}, self._position or "")
            except Error:
                # An abstract value, for one, has no board.
                return ""
            return path.read_text(encoding="utf-8")
