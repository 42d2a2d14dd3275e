name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian, for its Chromium package
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
        env:
          PIP_EXTRA_INDEX_URL: ${{ vars.TORCH_CPU_INDEX }} # optional: PyTorch's index of CPU builds

  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install -c constraints.txt -e ".[dev]"
      - run: python -m pytest -n 2 --dist loadfile -m "not slow"
        env:
          PYTHONUTF8: "1"
