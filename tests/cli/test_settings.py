from pathlib import Path
from typing import Annotated

import pytest
import typer

from verifuse import VerifuseError
from verifuse.cli import options, settings


@pytest.fixture
def call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.callback()(settings.apply)

    @app.command()
    def fuse(
        files: options.Files,
        key: options.Key = None,
        force_rules: options.ForceRules = False,
        policy: Annotated[list[str] | None, typer.Option()] = None,
        ask: options.Ask = 0,
    ):
        return files, key, force_rules, policy, ask

    @app.command()
    def match(ask: options.Ask = 0):
        return ask

    return lambda *arguments: app(list(arguments), standalone_mode=False)


def test_options_come_from_the_file_unless_they_are_typed(call):
    text = 'ask = 5\n[fuse]\nfiles = ["a.csv"]\nKey = "né"\nforce-rules = true\n[fuse.policy]\nprice = "newest"\n'
    Path("verifuse.toml").write_text(text, encoding="utf-16")
    assert call("fuse") == (["a.csv"], ["né"], True, ["price=newest"], 5)
    assert call("fuse", "b.csv", "--key", "id")[:2] == (["b.csv"], ["id"])
    assert call("match") == 5


def test_paths_start_at_the_folder_of_the_file(call):
    Path("job").mkdir()
    Path("job/a.toml").write_text('files = ["a.csv", "b=x.xlsx#sheet=2", "sqlite:///a.db#table=t"]')
    assert call("--settings", "job/a.toml", "fuse")[0] == [
        "job/a.csv",
        "b=job/x.xlsx#sheet=2",
        "sqlite:///a.db#table=t",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kee = 1\n[match]\nkey = 1", "option 'kee'; match has no option 'key'"),
        ("key = id", "line 1"),
        ("ask = [1]", "one"),
    ],
)
def test_a_faulty_file_is_refused(call, text, message):
    Path("verifuse.toml").write_text(text)
    with pytest.raises(VerifuseError, match=message):
        call("match")
