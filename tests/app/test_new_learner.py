"""A new learner needs only its class and its entry in the table of algorithms."""

import subprocess
import sys

import pytest
from public import ROOT


@pytest.mark.long
def test_a_toy_learner_works_on_every_page_and_in_every_command(tmp_path):
    script = ROOT / "tests" / "support" / "toy_learner.py"
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
