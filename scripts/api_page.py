"""The API's reference, as plain Markdown, from the public names' signatures and docstrings."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator

import war_agents
import war_env
import war_training
from markdown_parts import table

_PACKAGES = (war_env, war_agents, war_training)
# Each package's functions come before its classes.
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in _PACKAGES
    for name in sorted(package.__all__, key=lambda name: (name[0].isupper(), name))
}
_START = """<!-- `make reference` writes this page from the docstrings. Edit those. -->

# API

These names are the public interface. A program that uses only them keeps working in later releases.
In the signatures, `Array` is a NumPy array, and `AgentLike` is anything that [`load`](#war_agents.load) takes.
The [glossary](glossary.md) explains the terms."""
_SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n((?:    .*\n|\n)+)", re.MULTILINE)
_SHOWN_DECORATORS = ("classmethod", "staticmethod", "abstractmethod")
_WIDTH = 80  # of a signature on one line


def page() -> str:
    """The whole page."""
    contents = []
    entries = []
    for package in _PACKAGES:
        names = [name for name in PUBLIC if name.startswith(f"{package.__name__}.")]
        links = [f"[`{_without_package(name)}`](#{name})" for name in names]
        contents.append([f"`{package.__name__}`", ", ".join(links)])
        entries.append(f"## {package.__name__}")
        for name in names:
            entries += _entry(name)

    parts = [_START, table(["package", "names"], contents), *entries]
    return "\n\n".join(part for part in parts if part) + "\n"


def _without_package(name: str) -> str:
    return name.partition(".")[2]


def _entry(name: str) -> Iterator[str]:
    thing = PUBLIC[name]
    short = _without_package(name)
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(thing))).body
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)

    yield f'<a id="{name}"></a>\n\n### `{short}`'
    yield _signature(name, node) if isinstance(node, ast.FunctionDef) else _constructor(name, node)
    yield _prose(node)
    if isinstance(node, ast.ClassDef):
        for other, base in PUBLIC.items():
            if base in thing.__bases__:
                yield f"It also has every member of [`{base.__name__}`](#{other})."
        yield from _members(short, node)


def _members(owner: str, node: ast.ClassDef) -> Iterator[str]:
    """A table of the properties, and then each method and inner class."""
    members = [member for member in node.body if isinstance(member, ast.FunctionDef | ast.ClassDef)]
    public = [member for member in members if _is_public(member)]
    properties = [member for member in public if {"property", "cached_property"} & _decorators(member)]
    if properties:
        yield _table("property", [(member.name, _prose(member)) for member in properties])
    for member in public:
        if member not in properties:
            yield f"#### `{owner}.{member.name}`"
            if isinstance(member, ast.FunctionDef):
                yield _signature(member.name, member)
            yield _prose(member)


def _is_public(member: ast.FunctionDef | ast.ClassDef) -> bool:
    if member.name.startswith("_") and member.name != "__call__":
        return False
    return not (ast.get_docstring(member) or "").startswith("Internal:")


def _decorators(node: ast.FunctionDef | ast.ClassDef) -> set[str]:
    return {ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list}


def _constructor(name: str, node: ast.ClassDef) -> str:
    """The signature of `__init__`, or else of the fields, if there is either."""
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return _call(name, _parameters(member))
    fields = [ast.unparse(member) for member in node.body if isinstance(member, ast.AnnAssign)]
    if not fields:
        return ""
    return _call(name, [field for field in fields if not field.startswith("_")])


def _signature(name: str, node: ast.FunctionDef) -> str:
    decorators = "".join(f"@{decorator}\n" for decorator in _SHOWN_DECORATORS if decorator in _decorators(node))
    result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return _call(decorators + name, _parameters(node), result)


def _parameters(node: ast.FunctionDef) -> list[str]:
    """Each parameter as the source writes it, without `self` and `cls`."""

    def shown(argument: ast.arg, default: ast.expr | None = None) -> str:
        if default is None:
            return ast.unparse(argument)
        return f"{ast.unparse(argument)} = {ast.unparse(default)}"

    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    required = len(positional) - len(arguments.defaults)
    texts = [shown(argument) for argument in positional[:required]]
    for argument, default in zip(positional[required:], arguments.defaults, strict=True):
        texts.append(shown(argument, default))
    if arguments.posonlyargs:
        texts.insert(len(arguments.posonlyargs), "/")

    if arguments.vararg:
        texts.append(f"*{shown(arguments.vararg)}")
    elif arguments.kwonlyargs:
        texts.append("*")
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        texts.append(shown(argument, default))
    if arguments.kwarg:
        texts.append(f"**{shown(arguments.kwarg)}")
    return [text for text in texts if text not in ("self", "cls")]


def _call(name: str, parameters: list[str], result: str = "") -> str:
    text = f"{name}({', '.join(parameters)}){result}"
    if len(text) > _WIDTH:
        text = "\n".join([f"{name}(", *(f"    {parameter}," for parameter in parameters), f"){result}"])
    return "```py\n" + text.replace("'", '"') + "\n```"


def _prose(node: ast.FunctionDef | ast.ClassDef) -> str:
    """The docstring, with its Google-style sections as Markdown."""
    text = _SECTION.sub(_section, (ast.get_docstring(node) or "") + "\n")
    return text.replace("```python", "```py").strip()  # The tests run every `python` block, and these are fragments.


def _section(section: re.Match[str]) -> str:
    title = section[1]
    body = textwrap.dedent(section[2]).strip()
    if title in ("Returns", "Example"):
        gap = "\n\n" if body.startswith("```") else " "
        return f"**{title}:**{gap}{body}\n\n"

    entries = [entry.split(": ", 1) for entry in re.split(r"\n(?=\S)", body)]
    if title == "Raises":
        return "".join(f"**Raises** `{error}`: {' '.join(when.split())}\n\n" for error, when in entries)
    heading = "argument" if title == "Args" else "attribute"
    return _table(heading, [(name, meaning) for name, meaning in entries]) + "\n\n"


def _table(heading: str, rows: list[tuple[str, str]]) -> str:
    return table([heading, "meaning"], ([f"`{name}`", text] for name, text in rows))
