"""Schemas as nested lists, with a line for each field: its name, type, limits and description."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from webtools.formats.openapi.spec import (
    COMPOSING,
    Schema,
    Spec,
    as_list,
    as_mapping,
    as_text,
    bare_ref,
)
from webtools.formats.openapi.writing import Writer, code, literal, unresolved, words

MAX_DEPTH = 12  # of fields within fields
MAX_SHARED_DEPTH = 3  # shared schemas within each other that are spelled out where they are used
MAX_TYPE_DEPTH = 4  # "array of array of …"
MAX_REPEATED = 400  # characters of a shared schema's keyword that are repeated at each use
MANY_FIELDS = 8  # a smaller object is quicker to read again than to look up
MAX_COMPARED = 10  # objects with the same names of fields, among which a copy is looked for

# Keywords that hold the schemas of further lines.
_HOLDERS = frozenset({"items", "additionalProperties", "patternProperties"})
_NESTING = _HOLDERS | COMPOSING
# Keywords that a field's type, its description or the lines below it show. The rest are listed.
_SHOWN_OTHERWISE = _HOLDERS | {"type", "description", "title"}
_LEFT_OUT = frozenset({"xml", "$schema", "$id", "$defs", "definitions"})
_SIMPLE_TYPES = ("string", "integer", "number", "boolean", "object")
# Flags that say nothing unless they are set.
_FLAGS = frozenset({"required", "nullable", "deprecated", "readOnly", "writeOnly", "uniqueItems"})


class _Place(NamedTuple):
    """Where a list of fields stands."""

    depth: int
    path: tuple[str, ...] = ()  # the names of the fields that hold it
    refs: tuple[str, ...] = ()  # the references that led to it


class Fields:
    def __init__(self, spec: Spec, writer: Writer) -> None:
        self._spec = spec
        self._writer = writer
        self._room = 0  # how many more fields of shared schemas may be spelled out
        self._is_brief = False
        self._listed: dict[tuple[str, ...], deque[tuple[Schema, str]]] = {}  # by fields' names

    def label(self, name: str, schema: Schema, *first: str) -> str:
        """Such as "`limit` (query, integer, default `30`)"."""
        facts = [*first, self._type(schema, MAX_TYPE_DEPTH), *self._facts(schema, MAX_TYPE_DEPTH)]
        listed = ", ".join(filter(None, facts))
        return f"{name} ({listed})" if listed else name

    def write(
        self, value: Any, depth: int, room: int, *, whole: bool = False, brief: bool = False
    ) -> None:
        """List a schema's fields.

        Shared schemas are spelled out while they fit in `room` fields, and only named after that.
        With `whole`, the outermost is spelled out whatever its size. With `brief`, a large object
        that the file has copied from another place points to that place.
        """
        self._room, self._is_brief = room, brief

        def write_items() -> None:
            self._fields(value, self._spec.schema(value), _Place(depth), whole)

        if ref := bare_ref(value):
            self._writer.repeated(repr((ref, depth, room, whole, brief)), write_items)
        else:
            write_items()

    def _fields(self, value: Any, schema: Schema, place: _Place, whole: bool = False) -> None:
        if schema.refs and not self._spells_out(schema, place.refs, whole):
            schema = self._spec.schema(value, own_only=True)
        elif schema.refs:
            place = place._replace(refs=(*place.refs, *schema.refs))

        if original := self._original(schema, place):
            self._writer.item(place.depth, f"(The same fields as {original}.)")
            return
        members = self._members(schema)
        if members and place.depth >= MAX_DEPTH:
            self._writer.item(place.depth, "(Fields at this depth are left out.)")
            return
        self._room -= len(members)
        for name, inner, required in members:
            if isinstance(inner, dict) and _NESTING.isdisjoint(inner):  # the same in many objects
                written = repr((name, inner, required, place.depth))
                self._writer.repeated(written, partial(self._field, name, inner, required, place))
            else:
                self._field(name, inner, required, place)
        if isinstance(items := schema.keywords.get("items"), dict):
            self._fields(items, self._spec.schema(items), place, whole)

    def _field(self, name: str, value: Any, required: bool, place: _Place) -> None:
        schema = self._spec.schema(value)
        label = self.label(name, schema, "required" if required else "")
        self._writer.item(place.depth, label, self.description(schema))
        if schema.properties or schema.choices or not _HOLDERS.isdisjoint(schema.keywords):
            self._fields(value, schema, _Place(place.depth + 1, (*place.path, name), place.refs))

    def _original(self, schema: Schema, place: _Place) -> str:
        """Where the fields of this large, nested object were listed before, if they were."""
        if not (self._is_brief and place.path and len(schema.properties) >= MANY_FIELDS):
            return ""
        if schema.choices or not _HOLDERS.isdisjoint(schema.keywords):
            return ""
        alike = self._listed.setdefault(tuple(schema.properties), deque(maxlen=MAX_COMPARED))
        for other, where in alike:
            if (other.properties, other.required) == (schema.properties, schema.required):
                return where
        alike.append((schema, f"{' > '.join(place.path)} in “{self._writer.section}”"))
        return ""

    def description(self, schema: Schema) -> Any:
        """Failing that, the description of an array's items, or the title."""
        keywords = schema.keywords
        of_items = as_mapping(keywords.get("items")).get("description")
        title = None if schema.refs else keywords.get("title")
        return keywords.get("description") or of_items or title

    def _spells_out(self, schema: Schema, outer: Sequence[str], whole: bool) -> bool:
        if any(ref in outer for ref in schema.refs):  # a cycle
            return False
        if whole or not all(map(self._spec.name, schema.refs)):  # it has no section of its own
            return True
        size = len(schema.properties) + sum(len(options) for _, options in schema.choices)
        return len(outer) < MAX_SHARED_DEPTH and max(size, 1) <= self._room

    def _members(self, schema: Schema) -> list[tuple[str, Any, bool]]:
        """The name, the schema, and whether it is required, of each line below a schema."""
        required = set(schema.required)
        members = [(code(name), v, name in required) for name, v in schema.properties.items()]
        keywords = schema.keywords
        for pattern, value in as_mapping(keywords.get("patternProperties")).items():
            members.append((f"any key that matches {code(pattern)}", value, False))
        if as_mapping(others := keywords.get("additionalProperties")):
            members.append(("any other key" if members else "any key", others, False))
        if isinstance(items := keywords.get("items"), list):
            members += [(f"item {place}", item, False) for place, item in enumerate(items)]
        for word, options in schema.choices:
            if any(map(self._says_more_than_its_type, options)):
                how_many = "one" if word == "oneOf" else "any"
                for place, option in enumerate(options, 1):
                    members.append((f"{how_many} of {len(options)}, option {place}", option, False))
        return members

    def _says_more_than_its_type(self, option: Any) -> bool:
        if ref := bare_ref(option):
            return self._room > 0 or not self._spec.name(ref)
        return bool(as_mapping(option).keys() - {"type"})

    def _type(self, schema: Schema, depth: int) -> str:
        is_composed = schema.refs or schema.unresolved or schema.choices
        if not is_composed and (only := schema.keywords.get("type")) in _SIMPLE_TYPES:
            return str(only)
        names = [code(name) for ref in schema.refs if (name := self._spec.name(ref))]
        names += map(unresolved, schema.unresolved)
        named = " and ".join(names)
        if (named and (schema.properties or schema.choices)) or not depth:
            return named or "…"

        types = [words(name) for name in as_list(schema.keywords.get("type"))]
        items = schema.keywords.get("items")
        if isinstance(items, dict) and (inner := self._type(self._spec.schema(items), depth - 1)):
            array = f"array of ({inner})" if " or " in inner else f"array of {inner}"
            types = [array, *(name for name in types if name != "array")]
        if schema.choices and not schema.properties:
            options = map(self._spec.schema, schema.choices[0][1])
            of_options = [self._type(option, depth - 1) for option in options]
            types = list(dict.fromkeys(of_options)) if all(of_options) else types
        plain = " or ".join(types) or ("object" if schema.properties else "")
        return f"{named}: {plain}" if named and plain else named or plain

    def _facts(self, schema: Schema, depth: int) -> list[str]:
        """Every other keyword, so that no limit goes unsaid."""
        facts = []
        for key, value in schema.keywords.items():
            if key in _SHOWN_OTHERWISE or key in _LEFT_OUT or key.startswith("x-"):
                continue
            if key in _FLAGS:
                facts += [key] if value else []
                continue
            if key == "enum":
                fact = "one of " + " ".join(map(literal, as_list(value)))
            elif key == "format":
                fact = f"format {words(value)}"
            elif key == "pattern":
                fact = f"pattern {code(as_text(value))}"
            else:
                fact = f"{words(key)} {literal(value)}"
            self._spec.count(len(fact))
            if len(fact) > MAX_REPEATED and self._is_in_section(schema, key):
                fact = f"{words(key)}: see its schema"
            facts.append(fact)

        if schema.keywords.get("additionalProperties") is False:
            facts.append("no other keys")
        if unlisted := [name for name in schema.required if name not in schema.properties]:
            facts.append("requires " + " ".join(map(code, unlisted)))
        items = schema.keywords.get("items")
        if depth and isinstance(items, dict):
            item = self._spec.schema(items)
            is_named_object = item.refs and item.properties
            if not is_named_object and (of_each := self._facts(item, depth - 1)):
                facts.append(f"each: {', '.join(of_each)}")
        return facts

    def _is_in_section(self, schema: Schema, key: str) -> bool:
        """Whether a shared schema's own section shows this keyword's value."""
        targets = (self._spec.target(ref) for ref in schema.refs if self._spec.name(ref))
        return any(as_mapping(target).get(key) is schema.keywords[key] for target in targets)
