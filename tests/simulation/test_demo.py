import re
import shlex

import pytest

from verifuse import VerifuseError
from verifuse.commands.demo import demo


def test_the_demo_beats_a_vote_and_finds_the_copiers(tmp_path):
    shown = demo(tmp_path)
    ours, voted = shown.judged.select("right", "voted").mean().row(0)
    assert ours > 0.95 > voted > 0.8
    assert shown.merged.table.shape == (pytest.approx(150, abs=3), 6)
    assert shown.merged.sources.drop_nulls("group")["source"].to_list() == ["elm", "fir", "gorse"]
    evidence = shown.merged.explain(*shown.upsets.select("key", "column").row(0))
    assert evidence.filter("chosen").height < evidence.drop_nulls("value")["value"].value_counts()["count"].max()


def test_the_command_fits_a_terminal_can_be_repeated_and_gives_advice_that_works(cli):
    first, second = (cli("demo", "-o", "my demo") for _ in range(2))
    assert (first.returncode, first.stderr) == (0, "")
    assert max(map(len, first.stdout.splitlines())) <= 80
    assert set(first.stdout.splitlines()) <= set(second.stdout.splitlines())
    explained = cli(*shlex.split(re.search(r"verifuse (explain .*)", first.stdout)[1], comments=True))
    assert "elm" in explained.stdout


def test_a_feed_that_someone_edited_is_kept(tmp_path):
    feed = tmp_path / "feeds" / "alder.csv"
    feed.parent.mkdir()
    feed.write_text("mine")
    with pytest.raises(VerifuseError, match=r"alder\.csv"):
        demo(tmp_path)
    assert feed.read_text() == "mine"
