"""Sets up `.venv` and runs Bonebook in it. Standard library only, and any Python from 3.9.

python make.py book [build options]   render the book
python make.py test [pytest options]  run the tests
python make.py lab                    open the chapters in JupyterLab
python make.py setup                  only set up
"""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(*command: object, needed: bool = True) -> int:
    environment = dict(os.environ, PATH=f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}")
    status = subprocess.call([str(word) for word in command], cwd=ROOT, env=environment)
    if status and needed:
        sys.exit(status)
    return status


def has_compiler() -> bool:
    if os.name == "nt":
        return Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio").exists()
    if (
        sys.platform == "darwin"
        and subprocess.run(["xcode-select", "-p"], capture_output=True).returncode
    ):
        return False  # `cc` is then only an offer to install one
    return bool(
        shutil.which((os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0])
    )


def make_venv() -> None:
    """An empty `.venv` with the Python that the libraries need, which uv finds or downloads."""
    python = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    stamp, key = VENV / "python.done", python.encode() + bytes(ROOT)
    if stamp.exists() and stamp.read_bytes() == key:
        return
    with tempfile.TemporaryDirectory() as folder:
        tools = Path(folder, BIN.name)
        run(sys.executable, "-m", "venv", folder)
        run(tools / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check", "uv")
        if run(tools / "uv", "venv", "-q", "--clear", "--python", python, VENV, needed=False):
            sys.exit(f"Bonebook needs Python {python}. Install it, and run this again.")
        run(tools / "uv", "pip", "install", "-q", "--python", VENV, "pip", "uv")
    stamp.write_bytes(key)


def install(name: str, lines: list[str], *more: str, needed: bool = True) -> bool:
    """Install some lines of the lock, unless that was done for this lock."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + "".join(lines).encode()
    stamp, key = VENV / f"{name}.done", hashlib.sha256(wanted).hexdigest().encode()
    if stamp.exists() and stamp.read_bytes() == key:
        return True
    if needed:
        print("Setting up .venv. This happens once, and downloads about 1 GB.", flush=True)
    elif not has_compiler():
        return False
    (VENV / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    options = ["-q", "--no-deps", "--compile-bytecode", "--python", VENV, "-r", f".venv/{name}.txt"]
    if run(BIN / "uv", "pip", "install", *options, *more, needed=needed):
        return False
    stamp.write_bytes(key)
    return True


def set_up() -> None:
    """Install the locked libraries. pyradiomics comes last, since only it needs a compiler."""
    make_venv()
    lock = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()
    compiled = [line for line in lock if line.startswith("pyradiomics")]
    install("libraries", [line for line in lock if line not in compiled], "-e", ".")
    if not install("pyradiomics", compiled, needed=False):
        print(
            "pyradiomics could not be built, so the radiomics chapters will not run. All else will. "
            "To add them, install a C compiler and run this again.",
            flush=True,
        )


def main() -> None:
    commands: dict[str, list[object]] = {
        "book": [BIN / "bonebook", "build"],
        "test": [BIN / "python", "-m", "pytest", "--numprocesses", "2"],
        "lab": [BIN / "jupyter", "lab", "--LabApp.default_url=/lab/tree/notebooks"],
        "setup": [],
    }
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    set_up()
    if sys.argv[1] == "lab":
        run(BIN / "jupytext", "--quiet", "--sync", *sorted(ROOT.glob("notebooks/*/*.py")))
    if commands[sys.argv[1]]:
        run(*commands[sys.argv[1]], *sys.argv[2:])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
