"""The values of an OpenAPI file, with `$ref` and `allOf` resolved. Any of them may be malformed."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from webtools.document.pointers import pointer_key

# References let a small file stand for a manual of any length, so the work on one is counted, in
# characters written. A real file of 13 MB takes about a third of this.
MAX_WORK = 60_000_000
STEP = 20  # the work of visiting one value
MAX_HOPS = 20  # from one reference to the next

Mapping = dict[str, Any]

_KINDS_IN_VERSION_2 = {"schemas": "definitions", "securitySchemes": "securityDefinitions"}
_CHOICES = ("oneOf", "anyOf")
COMPOSING = frozenset({"$ref", "allOf", "properties", "required", *_CHOICES})
_NULL = {"type": "null"}


class TooLong(Exception):
    """The manual would pass its limits."""


@dataclass(slots=True)
class Schema:
    """A schema, with all that it takes in from others."""

    keywords: Mapping = field(default_factory=dict)  # but for those below
    properties: Mapping = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    choices: list[tuple[str, list[Any]]] = field(default_factory=list)  # oneOf or anyOf, options
    refs: list[str] = field(default_factory=list)  # those that it makes itself
    unresolved: list[str] = field(default_factory=list)  # into another file, or to nothing


def as_mapping(value: Any) -> Mapping:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """A lone value counts as a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_text(value: Any) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value)


def entries(value: Any) -> list[tuple[str, Any]]:
    """The members of a mapping that may also hold extensions."""
    return [(key, inner) for key, inner in as_mapping(value).items() if not key.startswith("x-")]


def ref_of(value: Any) -> str:
    return as_text(as_mapping(value).get("$ref"))


def bare_ref(value: Any) -> str:
    """The reference of a value that holds nothing else."""
    return ref_of(value) if len(as_mapping(value)) == 1 else ""


def _key(step: str) -> str:
    return pointer_key(unquote(step))


def is_spec(root: Any) -> bool:
    root = as_mapping(root)
    version = as_text(root.get("openapi") or root.get("swagger"))
    parts = ("paths", "webhooks", "components", "definitions")
    return version.startswith(("2", "3")) and any(as_mapping(root.get(part)) for part in parts)


class Spec:
    def __init__(self, root: Any) -> None:
        self.root = as_mapping(root)
        self.is_version_2 = "openapi" not in self.root
        self._work = 0
        self._targets: dict[str, Any] = {}
        self._schemas: dict[tuple[str, bool], Schema] = {}  # of bare references

    def count(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooLong

    def pointer(self, kind: str) -> str:
        """Where the file keeps its shared parts of one kind, such as "schemas"."""
        if self.is_version_2:
            return f"/{_KINDS_IN_VERSION_2.get(kind, kind)}"
        return f"/components/{kind}"

    def shared(self, kind: str) -> Mapping:
        return as_mapping(self.target(f"#{self.pointer(kind)}"))

    def name(self, ref: str, kind: str = "schemas") -> str:
        """The name of the shared part that `ref` points to, if it points to one."""
        holder, _, step = ref.rpartition("/")
        return _key(step) if holder == f"#{self.pointer(kind)}" else ""

    def target(self, ref: str) -> Any:
        """What a reference points to. None if that is in another file, or nowhere."""
        if ref not in self._targets:
            value: Any = self.root if ref.startswith("#/") else None
            for key in map(_key, ref.split("/")[1:]):
                if isinstance(value, list) and key.isdecimal() and len(key) < 9:
                    value = value[int(key)] if int(key) < len(value) else None
                else:
                    value = as_mapping(value).get(key)
            self._targets[ref] = value
        return self._targets[ref]

    def follow(self, value: Any) -> Mapping:
        """A parameter, response or the like. It keeps its `$ref` only if that leads nowhere."""
        found = as_mapping(value)
        for _ in range(MAX_HOPS):
            self.count(STEP * (1 + len(found)))
            target = self.target(ref_of(found)) if "$ref" in found else None
            if not isinstance(target, dict):
                break
            found = target | {key: own for key, own in found.items() if key != "$ref"}
        return found

    def schema(self, value: Any, *, own_only: bool = False) -> Schema:
        """Merge a schema's parts. With `own_only`, those behind a `$ref` are left out."""
        part = as_mapping(value)
        if COMPOSING.isdisjoint(part):  # as for most fields
            self.count(STEP * (1 + len(part)))
            return Schema(dict(part))
        ref = bare_ref(part)
        if schema := self._schemas.get((ref, own_only)):
            self.count(STEP * len(schema.keywords) + len(schema.required) + len(schema.choices))
            return schema
        schema = Schema()
        self._take_in(schema, part, set(), MAX_HOPS, own_only, is_own=True)
        if ref:
            self._schemas[ref, own_only] = schema
        return schema

    def _take_in(
        self, schema: Schema, part: Mapping, seen: set[str], hops: int, own_only: bool, is_own: bool
    ) -> None:
        self.count(STEP * (1 + len(part)))
        if not hops:
            raise TooLong
        if (ref := ref_of(part)) and ref not in seen:
            seen.add(ref)
            target = self.target(ref)
            if target is None:
                schema.unresolved.append(ref)
            elif is_own:
                schema.refs.append(ref)
            if not own_only:
                self._take_in(schema, as_mapping(target), seen, hops - 1, own_only, is_own=False)

        bases = list(as_list(part.get("allOf")))
        for word in _CHOICES:
            options = as_list(part.get(word))
            if len(options) == 2 and _NULL in options:  # the usual way to say "or null"
                schema.keywords["nullable"] = True
                options = [option for option in options if option != _NULL]
            if len(options) > 1:
                schema.choices.append((word, options))
            else:
                bases += options
        for base in bases:
            self._take_in(schema, as_mapping(base), seen, hops - 1, own_only, is_own)

        for key, value in part.items():
            if key == "properties":
                self.count(len(as_mapping(value)))
                for name, inner in as_mapping(value).items():
                    schema.properties[name] = _both(schema.properties.get(name), inner)
            elif key == "required" and isinstance(value, list):
                self.count(len(value))
                schema.required += map(as_text, value)
            elif key in schema.keywords:
                self.count(len(as_list(value)) * len(as_list(schema.keywords[key])))
                schema.keywords[key] = _stricter(key, schema.keywords[key], value)
            elif key not in ("$ref", "allOf", *_CHOICES):
                schema.keywords[key] = value


def _both(first: Any, second: Any) -> Any:
    return second if first is None or first is second else {"allOf": [first, second]}


def _stricter(key: str, first: Any, second: Any) -> Any:
    """A value must satisfy every part of an `allOf`. Of two descriptions, the later stays."""
    if key == "items":
        return _both(first, second)
    if key == "enum":
        return [value for value in as_list(second) if value in as_list(first)]
    if isinstance(first, int | float) and isinstance(second, int | float):
        if key.startswith(("min", "exclusiveMin")):
            return max(first, second)
        if key.startswith(("max", "exclusiveMax")):
            return min(first, second)
    return second
