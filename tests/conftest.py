import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, settings

# An example may be a whole run, so shrinking one could take minutes.
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, phases=[Phase.explicit, Phase.generate]
)
settings.load_profile("quick")


@pytest.fixture
def write(tmp_path):
    """Write a text file into the test's folder, and give its path."""

    def write(name, text):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    """Run the installed command in the test's folder."""

    def cli(*arguments):
        command = [Path(sys.executable).with_name("verifuse"), *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return cli
