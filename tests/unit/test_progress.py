"""What a long command says while it runs."""

import itertools
import sys
from types import SimpleNamespace

from public import DATA, gainly

from gainly.core.cli import progress
from gainly.core.evaluation import run
from gainly.core.i18n.messages import msg


def clock(seconds_per_look):
    return SimpleNamespace(monotonic=itertools.count(0, seconds_per_look).__next__)


def lines_shown(monkeypatch, capsys, is_a_terminal):
    monkeypatch.setattr(progress, "time", clock(30))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_a_terminal)
    with progress.showing_progress() as report:
        for share in (0, 0.1, 0.8):
            report(share, msg("Boosting"))
    return [line.strip() for line in capsys.readouterr().err.split("\r") if line]


def test_a_terminal_gets_the_share_and_an_estimate_and_is_left_clean(monkeypatch, capsys):
    shown = ["Boosting", "Boosting (10%, about 4 min left)", "Boosting (80%, about 15 s left)", ""]
    assert lines_shown(monkeypatch, capsys, True) == shown


def test_a_pipe_gets_no_progress(monkeypatch, capsys):
    assert lines_shown(monkeypatch, capsys, False) == []


def test_slow_leave_one_out_is_announced_once_and_quick_is_not(monkeypatch, tmp_path):
    (tmp_path / "r.json").write_text('{"target": "play", "evaluate": {"method": "leave_one_out"}}')
    command = "train", DATA / "weather-nominal.csv", "--recipe", tmp_path / "r.json"
    assert "Leave-one-out" not in gainly(*command).stderr
    monkeypatch.setattr(run, "time", clock(50))
    said = gainly(*command).stderr
    assert (
        said.count("Leave-one-out grows 14 trees here, which will take about 14 minutes. Cross-validation")
        == 1
    )
