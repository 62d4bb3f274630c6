"""An operation's section: its parameters, body, responses, authentication and examples."""

import re
from functools import partial
from typing import Any

from webtools.formats.openapi.fields import Fields
from webtools.formats.openapi.spec import (
    Mapping,
    Spec,
    as_list,
    as_mapping,
    as_text,
    entries,
    ref_of,
)
from webtools.formats.openapi.writing import Writer, address, code, literal, unresolved, words

# How many fields of shared schemas are spelled out. The request matters more to a caller.
REQUEST_FIELDS, RESPONSE_FIELDS = 60, 25

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_NOT_SCHEMA = ("name", "in", "required", "schema", "content", "examples")


def operations_of(path_item: Mapping) -> list[tuple[str, Mapping]]:
    """Each method with its operation, which takes in what the path says for all of them."""
    found = [(key, value) for key, value in path_item.items() if key in _METHODS]
    found += as_mapping(path_item.get("additionalOperations")).items()
    common = {k: path_item[k] for k in ("summary", "description", "servers") if k in path_item}
    return [(method, common | as_mapping(operation)) for method, operation in found]


class Operations:
    def __init__(self, spec: Spec, writer: Writer) -> None:
        self._spec = spec
        self._writer = writer
        self._fields = Fields(spec, writer)

    def write(
        self, operation: Mapping, path_item: Mapping, pointer: str, *, is_incoming: bool
    ) -> None:
        """All that comes under an operation's heading. A webhook or a callback is incoming."""
        writer = self._writer
        writer.prose(operation.get("description"))
        parameters = self._parameters(operation, path_item)
        if listed := [parameter for parameter in parameters if parameter.get("in") != "body"]:
            consumes = self._media_types(operation, "consumes")
            is_form = any(parameter.get("in") == "formData" for parameter in listed)
            sent_as = f" (formData as {words(', '.join(consumes))})" if is_form and consumes else ""
            writer.line(f"Parameters{sent_as}:", anchors=[f"{pointer}/parameters"])
            for parameter in listed:
                writer.repeated(repr(parameter), partial(self.parameter, parameter))

        bodies = [parameter for parameter in parameters if parameter.get("in") == "body"]
        body = bodies[0] if bodies else self._spec.follow(operation.get("requestBody"))
        if body:
            self.body(body, operation, f"{pointer}/requestBody", is_incoming=is_incoming)
        if responses := entries(operation.get("responses")):
            writer.line("Responses:", anchors=[f"{pointer}/responses"])
            for status, response in responses:
                self.response(status, response, operation, f"{pointer}/responses/{status}")

        self.authentication(operation.get("security", self._spec.root.get("security")))
        self.servers(operation.get("servers"))
        if "operationId" in operation:
            writer.line(f"operationId: {code(as_text(operation['operationId']))}")
        self.see_also(operation)
        self.examples("Example request", body)
        for status, response in responses:
            if not self._spec.name(ref_of(response), "responses"):  # else they are in its section
                self.examples(f"Example response {words(status)}", self._spec.follow(response))
        for sample in as_list(operation.get("x-codeSamples") or operation.get("x-code-samples")):
            if isinstance(source := as_mapping(sample).get("source"), str):
                writer.line(f"Example call {words(sample.get('label') or sample.get('lang'))}:")
                writer.example(source, re.sub(r"\W", "", words(sample.get("lang")).lower()))

    def _parameters(self, operation: Mapping, path_item: Mapping) -> list[Mapping]:
        """An operation's parameter replaces the path's of the same name and place."""
        found = {}
        for value in as_list(path_item.get("parameters")) + as_list(operation.get("parameters")):
            parameter = self._spec.follow(value)
            found[tuple(as_text(parameter.get(key)) for key in ("name", "in", "$ref"))] = parameter
        return list(found.values())

    def parameter(self, parameter: Mapping, depth: int = 0) -> None:
        if ref := ref_of(parameter):
            self._writer.item(depth, f"A parameter, {unresolved(ref)}")
            return
        # Version 2 puts a schema's keywords on the parameter itself, so both are read as one.
        value = {key: own for key, own in parameter.items() if key not in _NOT_SCHEMA}
        content = as_mapping(parameter.get("content"))
        holders = [parameter, *map(as_mapping, content.values())]
        value["allOf"] = [holder.get("schema") for holder in holders]
        facts = [words(parameter.get("in")), "required" if parameter.get("required") else ""]
        facts += map(words, content)
        schema = self._spec.schema(value)
        label = self._fields.label(code(as_text(parameter.get("name"))), schema, *facts)
        self._writer.item(depth, label, self._fields.description(schema))
        self._fields.write(value, depth + 1, REQUEST_FIELDS)
        for example in map(self._spec.follow, as_mapping(parameter.get("examples")).values()):
            shown = literal(example["value"]) if "value" in example else _elsewhere(example)
            about = _descriptions(example.get("summary"), example)
            self._writer.item(depth + 1, f"example {shown}", about)

    def body(self, body: Mapping, operation: Mapping, pointer: str, *, is_incoming: bool) -> None:
        # Webhooks come by the hundred, each with a large schema that has its own section.
        room = 0 if is_incoming else REQUEST_FIELDS
        required = "required" if body.get("required") else ""
        description = body.get("description")
        for media, value in self._contents(body, self._media_types(operation, "consumes")):
            label = self._fields.label("Request body", self._spec.schema(value), required, media)
            self._writer.line(label, _descriptions(description, value), [pointer])
            self._fields.write(value, 0, room, whole=not is_incoming, brief=is_incoming)
            description = None
        for media in as_mapping(body.get("content")).values():
            if encoding := as_mapping(media).get("encoding"):
                self._writer.line(f"Encoding: {literal(encoding)}")

    def response(self, status: str, value: Any, operation: Mapping, pointer: str) -> None:
        response = self._spec.follow(value)
        description, anchors = response.get("description"), [pointer]
        # Errors mostly share one schema, which need not be repeated for each.
        room = 0 if status.startswith(("4", "5")) else RESPONSE_FIELDS
        for media, inner in self._contents(response, self._media_types(operation, "produces")):
            label = self._fields.label(code(status), self._spec.schema(inner), media)
            self._writer.item(0, label, _descriptions(description, inner), anchors)
            self._fields.write(inner, 1, room)
            description, anchors = None, []
        for name, header in as_mapping(response.get("headers")).items():
            self.parameter(self._spec.follow(header) | {"name": name, "in": "header"}, 1)
        for name, link in as_mapping(response.get("links")).items():
            self._writer.item(1, f"link {code(name)}: {literal(self._spec.follow(link))}")

    def _media_types(self, operation: Mapping, key: str) -> list[str]:
        """Of a body or a response in version 2."""
        return [as_text(media) for media in as_list(operation.get(key, self._spec.root.get(key)))]

    def _contents(self, holder: Mapping, media_types: list[str]) -> list[tuple[str, Any]]:
        """Each schema of a body or a response, with the media types that share it. Never empty."""
        if "$ref" in holder:
            return [("", {"$ref": holder["$ref"]})]
        if "schema" in holder:
            return [(words(", ".join(media_types)), holder["schema"])]
        contents: list[tuple[list[str], Any]] = []
        for media, content in as_mapping(holder.get("content")).items():
            content = self._spec.follow(content)
            schema = content.get("schema") or content.get("itemSchema")
            if contents and contents[-1][1] == schema:
                contents[-1][0].append(media)
            else:
                contents.append(([media], schema))
        return [(words(", ".join(media)), schema) for media, schema in contents] or [("", None)]

    def examples(self, label: str, holder: Mapping) -> None:
        """Of a body or a response. A shared example of a response is only named."""
        for value in as_mapping(holder.get("examples")).values():  # version 2, by media type
            self._writer.line(f"{label}:")
            self._writer.example(value)
        for content in map(as_mapping, as_mapping(holder.get("content")).values()):
            if "example" in content:
                self.example(label, {"value": content["example"]})
            for value in as_mapping(content.get("examples")).values():
                name = self._spec.name(ref_of(value), "examples")
                if name and "response" in label:
                    self._writer.line(f"{label}: see {code(ref_of(value))}")
                else:
                    self.example(label, self._spec.follow(value))

    def example(self, label: str, example: Mapping) -> None:
        if summary := words(example.get("summary")):
            label += f" ({summary})"
        if elsewhere := _elsewhere(example):
            label += f", {elsewhere}"
        description = example.get("description")
        self._writer.line(label if description or elsewhere else f"{label}:", description)
        for key in ("value", "dataValue", "serializedValue"):
            if key in example:
                self._writer.example(example[key])

    def authentication(self, security: Any) -> None:
        """Any one entry of the list will do, and it needs all the schemes that it names."""
        if not isinstance(security, list):
            return
        ways = []
        for entry in security:
            schemes = [self._scheme(name, scopes) for name, scopes in as_mapping(entry).items()]
            ways.append(" and ".join(schemes) or "none")
        self._writer.line(f"Authentication: {'; or '.join(ways) or 'none'}")

    def _scheme(self, name: str, scopes: Any) -> str:
        facts = scheme_facts(self._spec.follow(self._spec.shared("securitySchemes").get(name)))
        if scopes := as_list(scopes):
            facts.append("scopes " + " ".join(code(as_text(scope)) for scope in scopes))
        text = f"{code(name)} ({', '.join(facts)})" if facts else code(name)
        self._spec.count(len(text))
        return text

    def servers(self, servers: Any) -> None:
        for server in map(as_mapping, as_list(servers)):
            url = code(as_text(server.get("url")))
            self._writer.line(f"Server {url}", server.get("description"))
            self._fields.write({"properties": server.get("variables")}, 0, room=0)

    def see_also(self, holder: Mapping) -> None:
        docs = as_mapping(holder.get("externalDocs"))
        if url := address(docs.get("url")):
            self._writer.line(f"See {url}", docs.get("description"))


def _descriptions(first: Any, holder: Any) -> str:
    """A text, followed by the description of a schema or an example, if that is another."""
    texts = as_text(first), as_text(as_mapping(holder).get("description"))
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _elsewhere(example: Mapping) -> str:
    target = ref_of(example) or as_text(example.get("externalValue"))
    return unresolved(target) if target else ""


def scheme_facts(scheme: Mapping) -> list[str]:
    """How a caller proves who it is."""
    if ref := ref_of(scheme):
        return [unresolved(ref)]
    kind = words(f"{as_text(scheme.get('type'))} {as_text(scheme.get('scheme'))}")
    facts = [kind, words(scheme.get("bearerFormat"))]
    if "in" in scheme:
        facts.append(f"{words(scheme['in'])} {code(as_text(scheme.get('name')))}")
    return [fact for fact in facts if fact]
