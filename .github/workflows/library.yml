# Tests mlcore itself. The tests read the library, the book and the docs, so every change starts a run.
# They expect the book as it is shipped: delete this file from a clone that holds your own coursework.
name: library

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    container: python:3.15  # Debian, whose browsers and TeX packages .ci/run installs
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # the upgrade tests read an earlier release
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  # The commands alone, with no make and no shell script.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
      - run: python -m pip install -c requirements.txt .
      - run: mlcore tree data/embedded/data.csv --draw tree.pdf
      - run: mlcore report data/embedded/concrete.csv -o concrete.pdf
      - run: mlcore render
      - run: mlcore bundle a3 -o handin
