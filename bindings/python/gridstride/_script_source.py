"""A Python function as the text of a payoff script."""

import ast
import functools
import inspect
import types
from typing import Any

from ._errors import InputError

_ADVICE = 'define it with def in a file or a notebook, or give its text as {"text": ...}'


@functools.lru_cache(maxsize=256)
def _text_and_line(function: types.FunctionType) -> tuple[str, int]:
    """The function's body under a header of bare names, with every line where it was; and the line of that header.

    Annotations and defaults may be any Python, so the script's parser is not shown them.
    """
    code = function.__code__
    try:
        lines, first_line = inspect.getsourcelines(code)
    except OSError:
        raise InputError(f"Python has not kept the source of the script {code.co_name}(); {_ADVICE}") from None
    # An indented function parses as the body of a block.
    if lines[0][0].isspace():
        lines, first_line = ["if True:\n", *lines], first_line - 1
    try:
        nodes = list(ast.walk(ast.parse("".join(lines))))
    except SyntaxError:
        nodes = []
    node = next((each for each in nodes if isinstance(each, ast.FunctionDef)), None)
    if node is None or node.name != code.co_name:
        raise InputError(f"{code.co_filename} has changed since {code.co_name}() was defined; import it again")
    body = node.body[0]
    opening = lines[body.lineno - 1].encode()
    indent, statement = opening[: body.col_offset].decode(), opening[body.col_offset :].decode()
    header = f"def {node.name}({', '.join(inspect.signature(function).parameters)}):"
    gap = "\n" * (body.lineno - node.lineno) + (indent if indent.isspace() else " ")
    return "".join([header, gap, statement, *lines[body.lineno :]]), first_line + node.lineno - 1


def script_table(function: object) -> dict[str, Any]:
    """The table that stands for a function as a trade's `script`."""
    if not isinstance(function, types.FunctionType):
        raise InputError(f"a script must be a file, a plain function or its text, not a {type(function).__name__}")
    code = function.__code__
    place = f"{code.co_filename}:{code.co_firstlineno}"
    if code.co_name == "<lambda>":
        raise InputError(f"{place}: a script cannot be a lambda; {_ADVICE}")
    if hasattr(function, "__wrapped__"):
        raise InputError(f"the script {function.__name__}() is read and never run, so it can have no decorator")
    if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise InputError(f"{place}: a script's parameters are its terms, so each needs a name of its own")
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise InputError(f"{place}: a script cannot be async")
    text, line = _text_and_line(function)
    parameters = inspect.signature(function).parameters
    defaults = {name: each.default for name, each in parameters.items() if each.default is not each.empty}
    return {"text": text, "file": code.co_filename, "line": line, "defaults": defaults}
