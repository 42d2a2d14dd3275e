"""Reading a YAML file into plain mappings, lists and text, with the line of every key.

Scalars stay text. The schema knows which type each key wants, so YAML's guesses never come into it.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from war_env import WarError
from war_env._util.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH, MAX_CONFIG_VALUES
from war_env._util.typed_text import PLAIN
from war_training.config.text import decoded, not_text, tidied

T = TypeVar("T")
KeyPath = tuple[str | int, ...]
# The section whose keys are the user's own names, not the schema's.
FREE_SECTION = "opponents"


@dataclass
class Document:
    """A config before it is checked."""

    source: str
    folder: Path  # where its relative paths start
    data: dict[str, Any] = field(default_factory=dict)
    places: dict[KeyPath, str] = field(default_factory=dict)
    folders: dict[KeyPath, Path] = field(default_factory=dict)  # where paths start, for keys set from outside

    def place(self, path: KeyPath) -> str:
        """Where the key at `path` was given, or the nearest section around it."""
        return _nearest(self.places, path, self.source)

    def folder_of(self, path: KeyPath) -> Path:
        """Where a relative path in the key at `path` starts."""
        return _nearest(self.folders, path, self.folder)

    def set(self, key: str, value: Any, place: str, folder: Path) -> None:
        """Put `value` at a dotted `key`. It was given at `place`, and its paths start at `folder`."""
        path = list(key_path(key))
        if not path:
            raise WarError(f"{place}: the key is missing. Write key=value, as in steps=100000.")

        section = self.data
        for depth, part in enumerate(path[:-1], start=1):
            if not isinstance(section.get(part), dict):
                section[part] = _long_form(part, section.get(part))
                self.places.setdefault(tuple(path[:depth]), place)
            section = section[part]
        if path == ["game"] and isinstance(value, str) and isinstance(section.get("game"), dict):
            section = section["game"]  # `game=blitz` keeps the section's other rules.
            path = ["game", "name"]

        section[path[-1]] = value
        self.places = _replaced(self.places, tuple(path), place)
        self.folders = _replaced(self.folders, tuple(path), folder)


def _nearest(by_path: dict[KeyPath, T], path: KeyPath, default: T) -> T:
    """The entry for `path`, or else for the innermost section around it that has one."""
    for length in range(len(path), 0, -1):
        if path[:length] in by_path:
            return by_path[path[:length]]
    return default


def _replaced(by_path: dict[KeyPath, T], path: KeyPath, value: T) -> dict[KeyPath, T]:
    """`by_path` with `value` at `path`, and without the entries inside `path`."""
    outside = {other: entry for other, entry in by_path.items() if other[: len(path)] != path}
    return outside | {path: value}


def _long_form(section: str, short: Any) -> dict[str, Any]:
    """A section that was given as a name or a list of names, so that one of its keys can be set."""
    if section == "game" and short:
        return {"name": short}
    if section == FREE_SECTION and isinstance(short, str | list):
        names = short.split(",") if isinstance(short, str) else short
        return {str(name).strip(): 1 for name in names}
    return {}


def key_path(key: str) -> tuple[str, ...]:
    """The parts of a dotted key. An opponent's name may have dots of its own."""
    path: tuple[str, ...] = ()
    rest = key.strip()
    while rest:
        if path and path[-1] == FREE_SECTION:
            return (*path, _normal_key(rest, path))
        part, _, rest = rest.partition(".")
        path += (_normal_key(part, path),)
    return path


def read_document(path: Path) -> Document:
    """The document in the file at `path`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise WarError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > MAX_CONFIG_BYTES:
        raise WarError(f"{path} is larger than a config may be, {MAX_CONFIG_BYTES:,} bytes. Is it the right file?")

    document = Document(str(path), path.absolute().parent)
    data = parse(decoded(content), str(path), document.places)
    if not isinstance(data, dict):
        raise WarError(f"{path} holds no keys. A config has lines such as `steps: 100000`; start from a preset.")
    document.data = data
    return document


def parse(text: str, source: str, places: dict[KeyPath, str] | None = None, at: KeyPath = ()) -> Any:
    """The plain form of some YAML that belongs `at` a key. `places` receives where each key stands."""
    advice = "Indent with spaces, not tabs." if "\t" in text else "Check indents, colons and quotes."
    text = tidied(text)
    try:
        _check_size(text, source)
        nodes = [node for node in YAML(typ="base", pure=True).compose_all(text) if node.value != ""]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise WarError(f"{source}, line {line}: not valid YAML: {error.problem}. {advice}") from None
    except YAMLError:
        raise not_text(source) from None
    except WarError:
        raise
    except (AssertionError, ValueError, OverflowError) as error:  # ruamel.yaml's for a version or an escape
        raise WarError(f"{source}: not valid YAML 1.2: {error}. Check any %YAML line, and backslashes.") from None

    if not nodes:
        return None
    if len(nodes) > 1:
        raise WarError(f"{source}, line {nodes[1].start_mark.line + 1}: a second YAML document starts. Keep only one.")
    converter = _Converter(source, {} if places is None else places)
    return converter.plain(nodes[0], at)


def _check_size(text: str, source: str) -> None:
    """Refuse YAML that is too long or too deep, from its parser's events, before any tree is built."""
    depth = 0
    for count, event in enumerate(YAML(typ="base", pure=True).parse(text)):
        if count > 3 * MAX_CONFIG_VALUES:  # A value has three events at most: its key, start and end.
            raise _too_many(source)
        if isinstance(event, CollectionStartEvent):
            depth += 1
        elif isinstance(event, CollectionEndEvent):
            depth -= 1
        if depth > MAX_CONFIG_DEPTH:
            raise _too_deep(source)


def _normal_key(text: str, section: KeyPath) -> str:
    """A key of `section` as the schema spells it: in lower case, with underscores. An opponent's name is kept."""
    section_names = [part for part in section if isinstance(part, str)]
    if section_names and section_names[-1] == FREE_SECTION:
        return text.strip()
    text = text.translate(PLAIN)
    if "." in text:
        return ".".join(key_path(text))
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def _too_many(source: str) -> WarError:
    return WarError(f"{source} expands to more than {MAX_CONFIG_VALUES:,} values. Shorten it, or its aliases.")


def _too_deep(source: str) -> WarError:
    return WarError(f"{source} is nested deeper than a config may be, {MAX_CONFIG_DEPTH} levels. Flatten it.")


@dataclass
class _Converter:
    """Turns YAML's nodes into plain data, and notes in `places` where each key stands."""

    source: str
    places: dict[KeyPath, str]
    values: int = 0  # so far, with an alias counted each time that it is used

    def plain(self, node: Node, path: KeyPath) -> Any:
        self.values += 1
        if len(path) > MAX_CONFIG_DEPTH:
            raise _too_deep(self.source)
        if self.values > MAX_CONFIG_VALUES:
            raise _too_many(self.source)

        if isinstance(node, ScalarNode):
            is_null = not node.style and node.value.lower() in ("", "~", "null")  # A quoted scalar has a style.
            return None if is_null else node.value
        if isinstance(node, MappingNode):
            return self._mapping(node, path)
        return [self.plain(item, (*path, index)) for index, item in enumerate(node.value)]

    def _mapping(self, node: MappingNode, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            place = f"{self.source}, line {key_node.start_mark.line + 1}"
            if not isinstance(key_node, ScalarNode):
                raise WarError(f"{place}: a key must be a plain name.")
            if key_node.value == "<<" and not key_node.style:
                merged = self._merged(value_node, path, place) | merged
                continue

            key = _normal_key(key_node.value, path)
            if key in mapping:
                first_line = self.places[*path, key].rpartition(", ")[2]
                raise WarError(f"{place}: the key {key!r} is repeated; it is also on {first_line}. Keep one of them.")
            self.places[*path, key] = place
            mapping[key] = self.plain(value_node, (*path, key))
        return merged | mapping

    def _merged(self, node: Node, path: KeyPath, place: str) -> dict[str, Any]:
        """What YAML's merge key brings in. The earlier of several sections wins."""
        parts = node.value if isinstance(node, SequenceNode) else [node]
        merged: dict[str, Any] = {}
        for part in parts:
            # The extra "<<" makes a section that merges itself reach the limit of depth.
            section = self.plain(part, (*path[:-1], "<<", *path[-1:]))
            if not isinstance(section, dict):
                raise WarError(f"{place}: << takes the alias of a section, as in `<<: *shared`.")
            merged = section | merged
        return merged
