import pytest

from mlcore.execution.rich_outputs import convert_latex_outputs

LATEX_REPR = "<IPython.core.display.Latex object>"
ALIGN = r"\begin{align} c &= 613 \end{align}"


def convert_output(latex, **other_types):
    """Return the Markdown of a cell's output, which nbformat stores as a list of lines."""
    mime_bundle = {"text/latex": latex.splitlines(keepends=True), "text/plain": [LATEX_REPR]}
    mime_bundle |= other_types
    outputs = [{"output_type": "stream"}, {"output_type": "display_data", "data": mime_bundle}]
    convert_latex_outputs({"metadata": {}, "outputs": outputs})
    return "".join(mime_bundle.get("text/markdown", ""))


def convert_inline_value(latex, plain_text):
    mime_bundle = {"text/latex": latex, "text/plain": plain_text}
    convert_latex_outputs({"metadata": {"user_expressions": [{"result": {"data": mime_bundle}}]}})
    return mime_bundle.get("text/markdown")


@pytest.mark.parametrize(
    "latex", [r"\[\begin{aligned} c &= 612 \end{aligned}\]", ALIGN, "Let $x$ be\n\\textbf{large}."]
)
def test_latex_output_becomes_a_raw_block(latex):
    assert convert_output(latex) == f"```{{=latex}}\n{latex}\n```\n"


def test_fence_is_longer_than_the_backticks_in_the_output():
    assert convert_output("```a'''") == "````{=latex}\n```a'''\n````\n"


def test_html_only_alternative_still_gets_a_raw_block():
    assert ALIGN in convert_output(ALIGN, **{"text/html": ["<b>613</b>"]})


@pytest.mark.parametrize("latex", [r"$\displaystyle x^{2}$", "$$x$$"])
def test_dollar_maths_is_left_to_quarto(latex):
    assert convert_output(latex) == ""


@pytest.mark.parametrize(
    ("mime_type", "content", "expected"),
    [("text/markdown", "*613*", "*613*"), ("image/png", "", ""), ("text/html", "<table>", "")],
)
def test_richer_form_is_preferred(mime_type, content, expected):
    assert convert_output(ALIGN, **{mime_type: [content]}) == expected


def test_inline_latex_object_becomes_raw_inline():
    assert convert_inline_value(r"\textbf{a}", LATEX_REPR) == r"` \textbf{a} `{=latex}"


def test_inline_value_with_meaningful_text_is_unchanged():
    assert convert_inline_value(r"$\displaystyle x^{2}$", "x**2") is None
