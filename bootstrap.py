"""Install ldrlab into .venv at the pinned versions, then run the study or the tests.

python3 bootstrap.py run [snakemake options]
python3 bootstrap.py test [pytest options]
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BUILD_TOOLS = ["hatchling", "editables", "setuptools"]
COMMANDS = {"run": ["snakemake", "--cores", "8"], "test": ["pytest"]}


def install(requirement: str) -> None:
    """Install, unless this requirement was installed here from these very files."""
    files = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = VENV / f"installed-{hashlib.sha256(files + f'{ROOT}{requirement}'.encode()).hexdigest()}"
    if done.exists():
        return
    print(f"Installing into {VENV} ...", flush=True)
    if not (VENV / "bin/pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    pip = [VENV / "bin/python", "-m", "pip", "install", "--quiet", "--constraint=constraints.txt"]
    # An isolated build would not heed the constraints.
    for arguments in (BUILD_TOOLS, ["--no-build-isolation", "-e", requirement]):
        if status := subprocess.run([*pip, "--no-compile", *arguments]).returncode:
            sys.exit(status)
    # pip would compile on one core. A few packages hold files that are not meant to compile.
    # The packages' own tests are half of their code, and are never imported.
    compiler = [VENV / "bin/python", "-Wignore", "-m", "compileall", "-qq", "-j0"]
    subprocess.run([*compiler, "-x", "site-packages/.*/tests/", VENV / "lib"])
    done.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before pip can check)
        sys.exit(f"ldrlab needs Python 3.11 or later; this is {sys.version.split()[0]}")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    os.chdir(ROOT)
    install(".[test]" if sys.argv[1] == "test" else ".")
    # Otherwise each of the many jobs might compile our own sources anew.
    compileall.compile_dir("src", quiet=1)
    python = str(VENV / "bin/python")
    os.execv(python, [python, "-m", *COMMANDS[sys.argv[1]], *sys.argv[2:]])


if __name__ == "__main__":
    main()
