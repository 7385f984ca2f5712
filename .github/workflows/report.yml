name: report

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: make
      - uses: actions/upload-artifact@v7
        with:
          name: writeup-pdf
          path: _output/writeup.pdf
      - uses: actions/upload-artifact@v7
        with:
          name: writeup-html
          path: _output
      # After the uploads, so that an author still gets the report when a check fails.
      - run: bash .ci/run
      - if: vars.PUBLISH_PAGES == 'true' && github.event_name != 'pull_request'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _output

  # The commands alone, with no make and no shell script.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install -c requirements.txt .
      - run: mlcore tree data/embedded/data.csv --draw tree.pdf
      - run: mlcore report data/embedded/concrete.csv -o concrete.pdf
      - run: mlcore render

  # The report carries a student's name and answers, so it goes public only if the
  # repository variable PUBLISH_PAGES is set to true.
  pages:
    if: vars.PUBLISH_PAGES == 'true' && github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
