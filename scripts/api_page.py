"""Write docs/api.md, as plain Markdown, from the public names' signatures and docstrings. `make api` calls this."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import war_agents
import war_env
import war_training

API_PAGE = Path(__file__).parents[1] / "docs/api.md"
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (war_env, war_agents, war_training)
    for name in sorted(package.__all__, key=lambda name: (name[0].isupper(), name))
}
_START = """<!-- `make api` writes this page from the docstrings. Edit those. -->

# API reference

These names are the public interface. A program that uses only them keeps working in later releases.
In the signatures, `Array` is a NumPy array, and `AgentLike` is anything that [`load`](#war_agents.load) takes.
The [glossary](glossary.md) explains the terms."""
_SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n((?:    .*\n|\n)+)", re.MULTILINE)
_SHOWN_DECORATORS = ("classmethod", "staticmethod", "abstractmethod")
_WIDTH = 80  # of a signature on one line


def page() -> str:
    """The whole page."""
    packages: dict[str, list[str]] = {}
    for name in PUBLIC:
        packages.setdefault(name.partition(".")[0], []).append(name)
    contents = ["| package | names |", "|---|---|"]
    for package, names in packages.items():
        links = (f"[`{name.partition('.')[2]}`](#{name})" for name in names)
        contents.append(f"| `{package}` | {', '.join(links)} |")
    parts = [_START, "\n".join(contents)]
    for package, names in packages.items():
        parts += [f"## {package}", *(part for name in names for part in _entry(name))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(name: str) -> Iterator[str]:
    thing, short = PUBLIC[name], name.partition(".")[2]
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
    public = [
        member
        for member in node.body
        if isinstance(member, ast.FunctionDef | ast.ClassDef)
        and (member.name[0] != "_" or member.name == "__call__")
        and not (ast.get_docstring(member) or "").startswith("Internal:")
    ]
    properties = [member for member in public if {"property", "cached_property"} & _decorators(member)]
    if properties:
        yield _table("property", [(member.name, _prose(member)) for member in properties])
    for member in public:
        if member not in properties:
            yield f"#### `{owner}.{member.name}`"
            if isinstance(member, ast.FunctionDef):
                yield _signature(member.name, member)
            yield _prose(member)


def _decorators(node: ast.FunctionDef | ast.ClassDef) -> set[str]:
    return {ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list}


def _constructor(name: str, node: ast.ClassDef) -> str:
    """The signature of `__init__`, or else of the fields, if there is either."""
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return _call(name, _parameters(member))
    fields = [ast.unparse(member) for member in node.body if isinstance(member, ast.AnnAssign)]
    return _call(name, [field for field in fields if field[0] != "_"]) if fields else ""


def _signature(name: str, node: ast.FunctionDef) -> str:
    marks = "".join(f"@{mark}\n" for mark in _SHOWN_DECORATORS if mark in _decorators(node))
    return _call(marks + name, _parameters(node), f" -> {ast.unparse(node.returns)}" if node.returns else "")


def _parameters(node: ast.FunctionDef) -> list[str]:
    """Each parameter as the source writes it, without `self` and `cls`."""

    def shown(argument: ast.arg, default: ast.expr | None = None) -> str:
        return ast.unparse(argument) + (f" = {ast.unparse(default)}" if default else "")

    given, placed = node.args, [*node.args.posonlyargs, *node.args.args]
    texts = list(map(shown, placed, [None] * (len(placed) - len(given.defaults)) + [*given.defaults]))
    if given.posonlyargs:
        texts.insert(len(given.posonlyargs), "/")
    if given.vararg or given.kwonlyargs:
        texts.append("*" + (shown(given.vararg) if given.vararg else ""))
    texts += map(shown, given.kwonlyargs, given.kw_defaults)
    texts += [f"**{shown(given.kwarg)}"] if given.kwarg else []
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


def _section(found: re.Match[str]) -> str:
    title, body = found[1], textwrap.dedent(found[2]).strip()
    if title in ("Returns", "Example"):
        gap = "\n\n" if body.startswith("```") else " "
        return f"**{title}:**{gap}{body}\n\n"
    entries = [entry.split(": ", 1) for entry in re.split(r"\n(?=\S)", body)]
    if title == "Raises":
        return "".join(f"**Raises** `{error}`: {' '.join(when.split())}\n\n" for error, when in entries)
    return _table({"Args": "argument", "Attributes": "attribute"}[title], [(n, text) for n, text in entries]) + "\n\n"


def _table(heading: str, rows: list[tuple[str, str]]) -> str:
    lines = (f"| `{name}` | {' '.join(text.split())} |" for name, text in rows)
    return "\n".join([f"| {heading} | meaning |", "|---|---|", *lines])


if __name__ == "__main__":
    API_PAGE.write_text(page(), "utf-8", newline="\n")
