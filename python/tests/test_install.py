import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import plygrid


def test_the_package_finds_its_binary_after_pip_install_target(tmp_path):
    """The wheel is laid out as maturin does it, with a script in place of the binary."""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "target")}
    script = zipfile.ZipInfo("plygrid-1.data/scripts/plygrid")
    script.external_attr = 0o100755 << 16
    path = tmp_path / "plygrid-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for module in Path(plygrid.__file__).parent.glob("*.py"):
            wheel.write(module, f"plygrid/{module.name}")
        wheel.writestr(script, f'#!/bin/sh\nexec {shlex.quote(environment.pop("PLYGRID_BINARY"))} "$@"\n')
        wheel.writestr("plygrid-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: plygrid\nVersion: 1\n")
        wheel.writestr("plygrid-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
        wheel.writestr("plygrid-1.dist-info/RECORD", "".join(f"{name},,\n" for name in wheel.namelist()))
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "target", path], check=True
    )
    check = "import plygrid; assert plygrid.solve('nim:1,1').outcome == 'P'"
    subprocess.run([sys.executable, "-c", check], env=environment, cwd=tmp_path, check=True)
