"""A chapter's cells, inline values and guards, run in this process: far quicker than a render."""

import re

from mlcore.show.text import to_markup


def run_chapter(text):
    """Prints the prose with its values in place. A block whose `when` is false is left out."""
    variables, visibility, end = {}, [], 0
    for match in re.finditer(
        r"(?ms)^```\{python\}\n(.*?)^```$|^(:::[^\n]*)|`\{python\} ([^`]+)`", text
    ):
        code, fence, expression = match.groups()
        if all(visibility):
            print(text[end : match.start()], end="")
        end = match.end()
        if code is not None:
            exec(code, variables)
        elif fence == ":::":
            visibility.pop()
        elif fence:
            condition = re.search(r'when="`\{python\} (.*)`"', fence)
            visibility.append(not condition or eval(condition[1], variables))
        else:
            value = to_markup(eval(expression, variables)).plain
            print(value if all(visibility) else "", end="")
    print(text[end:])
    return variables
