# How `mlcore bundle` packs each assignment. docs/hand-ins.md describes the keys.
# An assignment that is not here gets one archive, with its report and its programs.

CS 486:
  archive: code.zip
  report: writeup.pdf
  report-outside: true

A3:
  archive: "{id}_A3.zip"
  report: writeup.pdf
  readme: readme.txt
  spaces-allowed: false

ML-A2:
  archive: "{id}_ML_A2.zip"
  report: report_part{n}.pdf

PA3:
  archive: null
  report: "{id}_PA3.pdf"
  notebook: "{id}_PA3.ipynb"
  script: "{id}_PA3.py"
  readme: README_PA3.txt
  runner: run_PA3.sh

CS 6140:
  archive: null
  report: "{id}_CS6140.pdf"
  notebook: "{id}_CS6140.ipynb"
  readme: README_CS6140.txt
  runner: run_CS6140.sh
