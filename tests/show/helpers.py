import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pandas as pd

from mlcore import DecisionTree
from mlcore.project import toolchain

ARABIC, HEBREW = "درجة", "גובה"
# Letters of a historic script, U+16A40 and U+16A41.
MRO_LETTERS = "\N{MRO LETTER TA}\N{MRO LETTER NGI}"


def fit_tree(columns, labels):
    return DecisionTree().fit(pd.DataFrame(columns), labels).tree_


def get_svg_texts(drawing):
    root = ElementTree.fromstring(drawing.svg)
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def convert_markdown(markdown, output_format):
    program, environment = toolchain.find_quarto()
    command = [program, "pandoc", "-t", output_format, "--wrap=none"]
    return subprocess.check_output(command, input=markdown, env=environment, encoding="utf-8")


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], encoding="utf-8")
