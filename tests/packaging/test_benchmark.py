"""The benchmark runs. Its figures are not judged here."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.targets import TARGETS


@pytest.mark.slow
def test_every_target_gets_a_figure():
    command = [sys.executable, "-m", "benchmarks", "--shrink", "1000", "--runs", "1"]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert [work for work, *_ in TARGETS if f"| {work} | " not in table] == []
