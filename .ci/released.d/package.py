"""Writes one Cargo package that builds the released command line: `package.py TREE FOLDER`, in today's root.

Building the tree itself in today's target folder would overwrite today's crates, which have the same names and
relative paths. From another package they are told apart, and third-party crates are still shared.
"""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

Table = dict[str, Any]


def packages(root: Path) -> dict[str, Table]:
    command = ["cargo", "metadata", "--no-deps", "--format-version=1", f"--manifest-path={root / 'Cargo.toml'}"]
    return {package["name"]: package for package in json.loads(subprocess.check_output(command))["packages"]}


def third_party(crates: dict[str, Table]) -> Table:
    """All that the crates use from outside, with every feature that any of them asks for."""
    merged: Table = {}
    for package in crates.values():
        for used in package["dependencies"]:
            if used["kind"] == "build" or used["name"] in crates:
                continue
            entry = merged.setdefault(used["name"], {"version": used["req"], "default-features": False, "features": []})
            entry["default-features"] |= used["uses_default_features"]
            entry["features"] = sorted({*entry["features"], *used["features"]})
    return merged


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def main(tree: Path, folder: Path) -> None:
    today = Path.cwd()
    # Third-party crates are shared only if they are compiled with today's settings and features.
    profile = tomllib.loads((today / "Cargo.toml").read_text())["profile"]["dev"]
    overrides = {name: own for name, own in profile.get("package", {}).items() if not name.startswith("plygrid")}
    # It does little searching, so compile time counts for more than speed.
    overrides |= {name: {"opt-level": 0, "debug": False} for name in ["plygrid-released", *packages(tree)]}
    manifest: Table = {
        "package": {"name": "plygrid-released", "edition": "2024"},
        "workspace": {},
        "profile": {"dev": profile | {"package": overrides, "incremental": False}},
        "dependencies": third_party(packages(today)) | {"plygrid": {"path": str(tree)}},
        "bin": [{"name": "plygrid-released", "path": str(tree / "src/main.rs")}],
    }
    folder.mkdir(exist_ok=True)
    (folder / "Cargo.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in manifest.items()))
    shutil.copy(today / "Cargo.lock", folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
