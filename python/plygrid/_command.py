"""Running the `plygrid` command."""

import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from importlib.metadata import PackageNotFoundError, files
from pathlib import Path
from typing import IO, Any, SupportsFloat

#: A position, or the name of a file.
Operand = str | os.PathLike[str]
Scalar = Operand | SupportsFloat | timedelta
#: A flag's value. `True` gives a bare flag, `False` and `None` leave it out, and several values are joined by commas.
Option = Scalar | Iterable[Scalar] | None

_BAD_INPUT_STATUS = 2
_SECONDS_TO_STOP = 10


class Error(Exception):
    """The command failed. `output` is any JSON that it printed first, such as the rows of a batch."""

    def __init__(self, message: str, output: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.output = output


class BadInput(Error, ValueError):
    """A position, an option or a file is at fault."""


@cache
def _installed_binary() -> str:
    name = "plygrid.exe" if os.name == "nt" else "plygrid"
    # `pip install --target` moves the binary beside the package, and leaves its record as it was.
    places = [Path(__file__).parent.parent / "bin" / name]
    with suppress(PackageNotFoundError):
        places += [Path(str(file.locate())) for file in files("plygrid") or [] if file.name == name]
    for place in places:
        if place.is_file():
            return str(place)
    raise Error("the plygrid binary is not installed with this package; name one in PLYGRID_BINARY")


#: Both ends of a pipe that closes when Python ends, even if it is killed, as a notebook's kernel may be.
_lifeline = os.pipe()


def _renew_lifeline() -> None:
    """A forked child must not hold its parent's pipe open."""
    global _lifeline
    for end in _lifeline:
        os.close(end)
    _lifeline = os.pipe()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lifeline)


def _plain(value: Option) -> Option:
    """A scalar of numpy's as one of Python's own."""
    scalar: Any = value
    if getattr(scalar, "shape", None) != ():
        return value
    plain: Scalar = (scalar.astype("timedelta64[us]") if scalar.dtype.kind == "m" else scalar).item()
    return plain


def _spell(value: Option) -> str:
    value = _plain(value)
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(_spell, value))
    # A row of a data frame turns its whole numbers into floats.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _flags(name: str, value: Option) -> list[str]:
    flag = "--" + name.strip("_").replace("_", "-")
    value = _plain(value)
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    # A file's name may hold a comma.
    if name == "out" and isinstance(value, Iterable) and not isinstance(value, str):
        return [f"{flag}={_spell(one)}" for one in value]
    return [f"{flag}={_spell(value)}"]


def start(
    command: str,
    options: Mapping[str, Option],
    operands: Sequence[Operand] = (),
    log: int | IO[str] = subprocess.PIPE,
) -> "subprocess.Popen[str]":
    """Starts the command in a session of its own, so that Ctrl-C reaches only Python."""
    binary = os.environ.get("PLYGRID_BINARY") or _installed_binary()
    words = [binary, "--json", "--end-with-stdin", *command.split()]
    for name, value in options.items():
        words += _flags(name, value)
    return subprocess.Popen(
        [*words, "--", *map(_spell, operands)],
        stdin=_lifeline[0],
        stdout=subprocess.PIPE,
        stderr=log,
        encoding="utf-8",
        start_new_session=True,
    )


def stop(process: "subprocess.Popen[str]") -> None:
    """Ends a command, which first cancels the jobs that it has submitted."""
    process.terminate()
    try:
        process.communicate(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()


def failure(status: int, said: str, output: dict[str, Any] | None = None) -> Error:
    """The exception for a command's exit status and its standard error."""
    message = ("\n" + said).split("\nerror: ", 1)[-1].split("\nUsage:")[0].split("\nFor more information")[0].strip()
    kind = BadInput if status == _BAD_INPUT_STATUS else Error
    return kind(message or f"plygrid ended with status {status}", output)


def run(command: str, options: Mapping[str, Option], *operands: Operand) -> dict[str, Any]:
    """The JSON object that the command prints."""
    process = start(command, options, operands)
    try:
        printed, said = process.communicate()
    except BaseException:
        stop(process)
        raise
    for line in said.splitlines():
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), stacklevel=3)
    if process.returncode:
        is_whole = printed.rstrip().endswith("}") and process.returncode > 0
        raise failure(process.returncode, said, json.loads(printed) if is_whole else None)
    return dict(json.loads(printed))
