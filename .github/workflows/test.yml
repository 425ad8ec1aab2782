# This workflow has not yet been run. The tests themselves have run only on Linux, by .ci/run.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Let DSH's sandbox make its namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: brew install tmux
      - run: scripts/test

  windows-reading:
    runs-on: windows-latest
    timeout-minutes: 15
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: >-
          python -m pytest -m "not slow"
          tests/unit/test_compare.py tests/unit/test_export.py tests/unit/test_later_logs.py
          tests/unit/test_odd_logs.py tests/unit/test_plan.py tests/unit/test_reading.py
          tests/unit/test_tree.py

  # Says when the pin on Textual can move, and which patch a new release breaks.
  newest-textual:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap tmux
      - name: Let DSH's sandbox make its namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pip install --upgrade textual
      - run: python -m pytest --numprocesses 4 tests/unit tests/screen
