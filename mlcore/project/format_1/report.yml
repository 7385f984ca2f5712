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
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # A copy made by `mlcore init` has no Makefile, and carries mlcore in .github/.
      - run: |
          if [ -f Makefile ]; then
            make
          else
            pip install .github/mlcore-*.whl
            if [ -f requirements.txt ]; then pip install -r requirements.txt; fi
            mlcore render
          fi
      # Anyone who can read the repository can download these.
      - uses: actions/upload-artifact@v7
        with:
          name: writeup-pdf
          path: _output/writeup.pdf
      - uses: actions/upload-artifact@v7
        with:
          name: writeup-html
          path: _output
      - if: vars.PUBLISH_PAGES == 'true' && github.event_name != 'pull_request'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _output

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
