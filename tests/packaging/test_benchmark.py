"""The benchmark runs. Its figures are not judged here."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.__main__ import TARGETS
from tests.support.projects import put


@pytest.mark.slow
def test_every_target_gets_a_figure(tmp_path):
    put(tmp_path, {f"part{n % 7}/{n}.c": f"int n = {n};\n" for n in range(60)})
    command = [sys.executable, "-m", "benchmarks", "--shrink", "1000", "--runs", "1"]
    command += ["--source", tmp_path]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert [work for work, *_ in TARGETS if f"| {work} | " not in table] == []
