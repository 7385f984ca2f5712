# Data sets that chapters load as `datasets.NAME()`. A file that a chapter reads itself needs no entry.
