"""The manual's chapters: the API, its operations by tag, and the parts that they share."""

import re
from collections.abc import Callable
from typing import Any

from webtools.document.pointers import pointer_step
from webtools.formats.openapi.fields import Fields
from webtools.formats.openapi.operations import Operations, operations_of, scheme_facts
from webtools.formats.openapi.spec import (
    Mapping,
    Spec,
    as_list,
    as_mapping,
    as_text,
    entries,
    ref_of,
)
from webtools.formats.openapi.writing import Writer, code, unresolved, words

MAX_SUMMARY = 150  # a longer one goes under its heading
MAX_TAGS = 10  # of one operation, under which its fragments are known

_URLS_OF_A_FLOW = ("authorizationUrl", "tokenUrl", "refreshUrl", "openIdConnectUrl")


class Manual:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._writer = Writer(spec)
        self._fields = Fields(spec, self._writer)
        self._operations = Operations(spec, self._writer)
        self.blocks = self._writer.blocks

        self._introduction()
        self._shared("securitySchemes", "Authentication", self._security_scheme)
        self._paths()
        self._webhooks()
        self._shared("schemas", "Schemas", self._schema)
        self._shared("parameters", "Shared parameters", self._parameter)
        self._shared("headers", "Shared headers", self._parameter)
        self._shared("requestBodies", "Shared request bodies", self._body)
        self._shared("responses", "Shared responses", self._response)
        self._shared("examples", "Shared examples", self._example)

    def _introduction(self) -> None:
        root, writer = self._spec.root, self._writer
        info = as_mapping(root.get("info"))
        title = f"{words(info.get('title')) or 'API'} {words(info.get('version'))}"
        writer.heading(1, title.strip(), ["/info", "/servers"])
        writer.prose(info.get("summary"))
        self._operations.servers(_servers_of_version_2(root) or root.get("servers"))
        self._operations.authentication(root.get("security"))
        facts = [f"OpenAPI {words(root.get('openapi') or root.get('swagger'))}"]
        for key in ("license", "contact", "termsOfService"):
            values = as_mapping(info.get(key)).values() or [info.get(key)]
            if text := ", ".join(filter(None, map(words, values))):
                facts.append(f"{key}: {text}")
        writer.line("; ".join(facts))
        self._operations.see_also(root)
        writer.prose(info.get("description"))

    def _paths(self) -> None:
        """A chapter for each tag, in the file's order of tags. An operation is under its first."""
        spec, writer = self._spec, self._writer
        tags = {as_text(t.get("name")): t for t in map(as_mapping, as_list(spec.root.get("tags")))}
        chapters: dict[str, list[tuple[str, str, Mapping, Mapping]]] = {tag: [] for tag in tags}
        for path, value in entries(spec.root.get("paths")):
            item = spec.follow(value)
            for method, operation in operations_of(item) or [("", {})]:
                first_tag = next(map(as_text, as_list(operation.get("tags"))), "")
                chapters.setdefault(first_tag, []).append((path, method, operation, item))

        for tag, members in chapters.items():
            about = tags.get(tag, {})
            if not members and not about.get("description"):
                continue
            writer.heading(2, words(tag) or "Operations", [f"/{tag}", f"tag/{tag}"] if tag else [])
            writer.prose(about.get("description"))
            self._operations.see_also(about)
            for path, method, operation, item in members:
                self._operation(3, "/paths", path, method, operation, item)

    def _webhooks(self) -> None:
        for key in ("webhooks", "x-webhooks"):
            if hooks := entries(self._spec.root.get(key)):
                self._writer.heading(2, "Webhooks", [f"/{key}"])
                self._calls_from_the_api(3, f"/{key}", "Webhook", hooks)

    def _calls_from_the_api(
        self, level: int, holder: str, label: str, items: list[tuple[str, Any]]
    ) -> None:
        for name, value in items:
            item = self._spec.follow(value)
            for method, operation in operations_of(item) or [("", {})]:
                own = {"security": None} | operation  # the API's own authentication does not apply
                self._operation(level, holder, name, method, own, item, label)

    def _operation(
        self,
        level: int,
        holder: str,
        path: str,
        method: str,
        operation: Mapping,
        item: Mapping,
        label: str = "",
    ) -> None:
        """`holder` is the JSON Pointer of the mapping in which `path` is a key."""
        title = words(f"{label} {method.upper()} {path}")
        if operation.get("deprecated"):
            title += " (deprecated)"
        summary = words(operation.get("summary"))
        if 0 < len(summary) <= MAX_SUMMARY:
            title += f": {summary}"
        of_path = f"{holder}/{pointer_step(path)}"
        pointer = f"{of_path}/{method}"
        anchors = [pointer, of_path, *_viewer_anchors(path, method, operation, pointer)]
        self._writer.heading(level, title, anchors)
        if len(summary) > MAX_SUMMARY:
            self._writer.prose(operation["summary"])
        if ref := ref_of(item) or ref_of(operation):
            self._writer.line(f"This is {unresolved(ref)}")
        self._operations.write(operation, item, pointer, is_incoming=bool(label))
        if label != "Callback":  # whose own callbacks could go on for ever
            for name, value in as_mapping(operation.get("callbacks")).items():
                callback = self._spec.follow(value)
                items = [(name, callback)] if ref_of(callback) else entries(callback)
                holder = f"{pointer}/callbacks/{pointer_step(name)}"
                self._calls_from_the_api(level + 1, holder, "Callback", items)

    def _shared(self, kind: str, title: str, write: Callable[[str, Any], None]) -> None:
        if not (parts := self._spec.shared(kind)):
            return
        holder = self._spec.pointer(kind)
        self._writer.heading(2, title, [holder])
        for name, value in parts.items():
            anchors = [f"{holder}/{pointer_step(name)}"]
            if kind == "schemas":
                anchors += f"model-{name}", f"model/{name}", f"schema/{name}"
            self._writer.heading(3, words(name), anchors)
            write(name, value)

    def _security_scheme(self, name: str, value: Any) -> None:
        scheme = self._spec.follow(value)
        self._writer.line(f"Type: {', '.join(scheme_facts(scheme))}")
        self._writer.prose(scheme.get("description"))
        flows = entries(scheme.get("flows")) or [(as_text(scheme.get("flow")), scheme)]
        for kind, flow in flows:
            flow = as_mapping(flow)
            facts = [f"Flow {code(kind)}"] if kind else []
            facts += [f"{key} {code(as_text(flow[key]))}" for key in _URLS_OF_A_FLOW if key in flow]
            if facts:
                self._writer.line(", ".join(facts))
            for scope, description in as_mapping(flow.get("scopes")).items():
                self._writer.item(0, f"scope {code(scope)}", description)

    def _schema(self, name: str, value: Any) -> None:
        schema = self._spec.schema(value)
        self._writer.line(self._fields.label("Schema", schema), self._fields.description(schema))
        self._fields.write(value, 0, room=0, whole=True, brief=True)

    def _parameter(self, name: str, value: Any) -> None:
        self._operations.parameter({"name": name} | self._spec.follow(value))

    def _body(self, name: str, value: Any) -> None:
        body = self._spec.follow(value)
        self._operations.body(body, {}, "", is_incoming=False)
        self._operations.examples("Example request", body)

    def _response(self, name: str, value: Any) -> None:
        self._operations.response(name, value, {}, "")
        self._operations.examples("Example response", self._spec.follow(value))

    def _example(self, name: str, value: Any) -> None:
        self._operations.example("Example", self._spec.follow(value))


def _servers_of_version_2(root: Mapping) -> list[Mapping]:
    host, base = as_text(root.get("host")), as_text(root.get("basePath"))
    if not host:
        return [{"url": base}] if base else []
    schemes = [f"{as_text(scheme)}:" for scheme in as_list(root.get("schemes"))[:4]]
    return [{"url": f"{scheme}//{host}{base}"} for scheme in schemes or [""]]


def _viewer_anchors(path: str, method: str, operation: Mapping, pointer: str) -> list[str]:
    """The fragments by which Swagger UI, Redoc, Scalar and RapiDoc link to an operation."""
    name = as_text(operation.get("operationId"))
    in_redoc = f"operation/{name}" if name else pointer[1:]
    in_swagger_ui = name or method + re.sub(r"\W", "_", path)
    anchors = [in_swagger_ui, in_redoc, f"{method}-{re.sub('[{}]', '-', path)}"]
    for tag in list(map(as_text, as_list(operation.get("tags"))))[:MAX_TAGS] or ["default"]:
        slug = tag.replace(" ", "-")
        anchors.append(f"/{tag}/{in_swagger_ui}")
        anchors.append(f"tag/{slug}/{in_redoc}")
        anchors.append(f"tag/{slug.lower()}/{method.upper()}{path}")
    return anchors
