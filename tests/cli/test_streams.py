import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def rules(write):
    """Tests a rule that holds, with these streams."""
    command = [
        Path(sys.executable).with_name("verifuse"),
        "rules",
        write("a.csv", "zip,city\n1,Oslo\n"),
        "--rule",
        "zip -> city",
    ]
    return lambda **streams: subprocess.run(command, text=True, check=False, **streams)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_one_message_and_not_the_code_for_violations(rules):
    with Path("/dev/full").open("w") as full:
        done = rules(stdout=full, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert "Standard output cannot be written: No space left" in done.stderr
        assert rules(stdout=full, stderr=full).returncode == 2


def test_a_reader_that_leaves_early_changes_no_exit_code(rules):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        done = rules(stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, "")
