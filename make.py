"""Sets up `.venv` and runs Bonebook in it. Standard library only.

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


def install(name: str, lines: "list[str]", *more: str, needed: bool = True) -> bool:
    """Install some lines of the lock, unless that was done for this lock and this folder."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + "".join(lines).encode() + bytes(ROOT)
    stamp, key = VENV / f"{name}.done", hashlib.sha256(wanted).hexdigest().encode()
    if stamp.exists() and stamp.read_bytes() == key:
        return True
    if needed:
        print("Setting up .venv. This happens once, and downloads about 1 GB.", flush=True)
        run(sys.executable, "-m", "venv", VENV)
        run(BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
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
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"Bonebook needs Python 3.11, 3.12 or 3.13, and this is {sys.version.split()[0]}.")
    lock = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()
    compiled = [line for line in lock if line.startswith("pyradiomics")]
    install("libraries", [line for line in lock if line not in compiled], "-e", ".")
    # Before 3.13, Python reads this path in the locale's encoding, which garbles an accent.
    for folder in ("lib/*/site-packages", "Lib/site-packages"):
        for link in VENV.glob(f"{folder}/*bonebook*.pth"):
            link.write_text(os.path.relpath(ROOT / "src", link.parent), encoding="ascii")
    if not install("pyradiomics", compiled, needed=False):
        print(
            "pyradiomics could not be built, so the radiomics chapters will not run. All else will. "
            "To add them, install a C compiler and run this again.",
            flush=True,
        )


def main() -> None:
    commands: "dict[str, list[object]]" = {  # noqa: UP037 (an old Python must reach the message)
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
