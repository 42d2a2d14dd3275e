"""Reading a YAML file into plain mappings, lists and text, with the line of every key.

Scalars stay text. The schema knows which type each key wants, so YAML's guesses never come into it.
"""

import codecs
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from war_env.errors import WarError
from war_env.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES

KeyPath = tuple[str | int, ...]
# Sections whose keys are the user's own names, not the schema's.
_FREE_SECTIONS = {"opponents"}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# What word processors and web pages put in place of plain spaces, quotes and minus signs.
_TYPOGRAPHY = str.maketrans(
    {"\u00a0": " ", "\u202f": " ", "\u201c": '"', "\u201d": '"', "\u2212": "-", "\u200b": ""}
)


@dataclass
class Document:
    """A config before it is checked."""

    source: str
    folder: Path  # where its relative paths start
    data: dict[str, Any] = field(default_factory=dict)
    places: dict[KeyPath, str] = field(default_factory=dict)

    def place(self, path: KeyPath) -> str:
        """Where the key at `path` was given, or the nearest section around it."""
        return next(
            (self.places[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.places), self.source
        )

    def set(self, key: str, value: Any, place: str) -> None:
        """Put `value` at a dotted `key`."""
        path = list(key_path(key))
        if not path:
            raise WarError(f"{place}: the key is missing. Write key=value, as in steps=100000.")
        section = self.data
        for depth, part in enumerate(path[:-1], start=1):
            if not isinstance(section.get(part), dict):
                short_form = part == "game" and section.get(part)
                section[part] = {"name": section[part]} if short_form else {}
                self.places.setdefault(tuple(path[:depth]), place)
            section = section[part]
        if path == ["game"] and isinstance(value, str) and isinstance(section.get("game"), dict):
            section, path = section["game"], ["game", "name"]
        section[path[-1]] = value
        self.places = {known: at for known, at in self.places.items() if known[: len(path)] != tuple(path)}
        self.places[tuple(path)] = place


def key_path(key: str) -> tuple[str, ...]:
    """The parts of a dotted key. An opponent's name may have dots of its own."""
    path: tuple[str, ...] = ()
    rest = key.strip()
    while rest:
        part, _, rest = (rest, "", "") if path and path[-1] in _FREE_SECTIONS else rest.partition(".")
        path += (_key(part, path),)
    return path


def read_document(path: Path) -> Document:
    """The document in the file at `path`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise WarError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > MAX_CONFIG_BYTES:
        raise WarError(
            f"{path} is larger than a config may be, {MAX_CONFIG_BYTES:,} bytes. Is it the right file?"
        )
    document = Document(str(path), path.absolute().parent)
    data = parse(_decoded(content), str(path), document.places)
    if not isinstance(data, dict):
        raise WarError(
            f"{path} holds no keys. A config has lines such as `steps: 100000`; start from a preset."
        )
    document.data = data
    return document


def parse(text: str, source: str, places: dict[KeyPath, str] | None = None, at: KeyPath = ()) -> Any:
    """The plain form of some YAML that belongs `at` a key. `places` receives where each key stands."""
    lines = text.translate(_TYPOGRAPHY).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\0").split("\n")
    text = "\n".join(line.expandtabs(4) for line in lines)
    try:
        depth = 0
        for event in YAML(typ="base", pure=True).parse(text):
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > MAX_CONFIG_DEPTH:
                raise _too_deep(source)
        nodes = [node for node in YAML(typ="base", pure=True).compose_all(text) if node.value != ""]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise WarError(
            f"{source}, line {line}: not valid YAML: {error.problem}. Check indents, colons and quotes."
        ) from None
    except YAMLError:
        raise WarError(f"{source} is not a text file. Save the config as plain text, in UTF-8.") from None
    if len(nodes) > 1:
        raise WarError(
            f"{source}, line {nodes[1].start_mark.line + 1}: a second YAML document starts. Keep only one."
        )
    return _Converter(source, {} if places is None else places).plain(nodes[0], at) if nodes else None


def _decoded(content: bytes) -> str:
    encoding = next(
        (name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), "utf-8-sig"
    )
    if encoding == "utf-8-sig" and b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def _key(text: str, section: KeyPath) -> str:
    text = text.strip()
    return (
        text
        if section and section[-1] in _FREE_SECTIONS
        else text.lower().replace("-", "_").replace(" ", "_")
    )


def _too_deep(source: str) -> WarError:
    return WarError(f"{source} is nested deeper than a config may be, {MAX_CONFIG_DEPTH} levels. Flatten it.")


@dataclass
class _Converter:
    source: str
    places: dict[KeyPath, str]
    values: int = 0

    def plain(self, node: Node, path: KeyPath) -> Any:
        self.values += 1
        if len(path) > MAX_CONFIG_DEPTH:
            raise _too_deep(self.source)
        if self.values > MAX_CONFIG_VALUES:
            raise WarError(
                f"{self.source} expands to more than {MAX_CONFIG_VALUES:,} values. Use fewer aliases."
            )
        if isinstance(node, ScalarNode):
            return None if not node.style and node.value.lower() in ("", "~", "null") else node.value
        if not isinstance(node, MappingNode):
            return [self.plain(item, (*path, index)) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            place = f"{self.source}, line {key_node.start_mark.line + 1}"
            if not isinstance(key_node, ScalarNode):
                raise WarError(f"{place}: a key must be a plain name.")
            key = _key(key_node.value, path)
            if key in mapping:
                first = self.places[*path, key].rpartition(", ")[2]
                raise WarError(
                    f"{place}: the key {key!r} is repeated; it is also on {first}. Keep one of them."
                )
            self.places[*path, key] = place
            mapping[key] = self.plain(value_node, (*path, key))
        return mapping
