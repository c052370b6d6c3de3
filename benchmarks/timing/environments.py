"""The peers, each in a virtual environment of its own, since none is a dependency."""

import subprocess
import sys
from pathlib import Path

INSTALLS = {
    "crowd-kit": ["crowd-kit==1.4.2"],
    # It pins a web server and a drawing library that must be compiled. These are what its algorithms import.
    "truthdiscovery": ["--no-deps truthdiscovery==1.0.4", "bidict imageio numpy scipy"],
    "valentine": ["valentine==1.0.1"],
    "splink": ["splink==5.0.0"],
}


def install(environment: Path, *installs: list[str]) -> Path:
    """The environment's folder of programs. What is already there is not fetched again."""
    if not (environment / "bin/pip").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    for arguments in installs:
        done = subprocess.run([environment / "bin/pip", "install", *arguments], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"Could not install {' '.join(arguments)} in {environment}:\n{done.stderr}")
    return environment / "bin"


def python(peers: Path, peer: str) -> Path:
    return install(peers / peer, *map(str.split, INSTALLS[peer])) / "python"
