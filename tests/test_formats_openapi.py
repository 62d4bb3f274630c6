"""OpenAPI files, read as manuals."""

import copy
import json
import random

import pytest
import yaml

from webtools import formats
from webtools.document import LINK_START
from webtools.formats import yaml_data
from webtools.formats.openapi import spec

SHOP = """
openapi: 3.1.0
info: {title: Shop, version: 1.10, description: "Limits apply.\\n\\n# Rate limit\\n\\n60 a minute."}
servers:
  - url: https://{region}.example.com
    variables: {region: {default: no, enum: [no, se]}}
security: [{key: []}, {login: [write]}]
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
      - {name: on, in: query, description: Replaced.}
    put:
      tags: [Open orders]
      operationId: putOrder
      summary: Replace an order
      description: See the [guide](guide.html).
      parameters:
        - {name: on, in: query, schema: {type: string, default: 2024-01-01}}
        - $ref: "common.yaml#/page"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
            example: {at: 12:30}
      responses:
        200:
          description: Replaced.
          headers: {ETag: {schema: {type: string}}}
        404: {$ref: "#/components/responses/Missing"}
    delete: {deprecated: true, security: []}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    login: {type: oauth2, flows: {password: {tokenUrl: /token, scopes: {write: Changes orders.}}}}
  responses:
    Missing: {description: No such order.}
  schemas:
    Item:
      required: [count]
      properties:
        count: {type: integer, minimum: 5}
    Order:
      allOf:
        - $ref: "#/components/schemas/Item"
        - properties:
            count: {minimum: 1, maximum: 9, description: How many.}
            parts: {type: array, items: {$ref: "#/components/schemas/Order"}}
            note: {anyOf: [{type: string, maxLength: 80}, {type: "null"}]}
            pay:
              oneOf:
                - {title: Card, properties: {number: {type: string}}}
                - $ref: "#/components/schemas/Gone"
"""
PUT_ORDER = """\
### PUT /orders/{id}: Replace an order

See the [guide](https://example.com/guide.html).

Parameters:

- `id` (path, required, string)
- `on` (query, string, default `"2024-01-01"`)
- A parameter, defined in [common.yaml#/page](https://example.com/common.yaml#/page)

Request body (required, application/json, `Order`)

- `count` (required, integer, minimum `5`, maximum `9`): How many.
- `parts` (array of `Order`)
- `note` (string, nullable, maxLength `80`)
- `pay` (object or `#/components/schemas/Gone`, which the file does not define)
  - one of 2, option 1 (object): Card
    - `number` (string)
  - one of 2, option 2 (`#/components/schemas/Gone`, which the file does not define)

Responses:

- `200`: Replaced.
  - `ETag` (header, string)
- `404`: No such order.

Authentication: `key` (apiKey, header `X-Key`); or `login` (oauth2, scopes `write`)

operationId: `putOrder`

Example request:

```json
{"at": "12:30"}
```
"""


def read(source, name="api"):
    data = (source if isinstance(source, str) else json.dumps(source)).encode()
    url = f"https://example.com/{name}"
    return formats.read(formats.sniff(data, url, "text/plain"), data, url, "text/plain")


def api(schemas, body):
    content = {"application/json": {"schema": body}}
    paths = {"/a": {"post": {"requestBody": {"content": content}}}}
    return {"openapi": "3.0.0", "paths": paths, "components": {"schemas": schemas}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def test_an_operation_is_a_section_with_all_that_a_caller_needs():
    document = read(SHOP)
    assert document.title == "Shop 1.10"
    assert PUT_ORDER in document.markdown
    assert "x- extensions" in document.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        '.example.com`\n\n- `region` (default `"no"`, one of `"no"` `"se"`)',
        "## Rate limit\n\n60 a minute.",
        "Flow `password`, tokenUrl `/token`\n\n- scope `write`: Changes orders.",
        "### DELETE /orders/{id} (deprecated)",
        "Authentication: none",
        "### Item\n\nSchema (object)\n\n- `count` (required, integer, minimum `5`)",
    ],
)
def test_the_rest_of_the_file_is_in_the_manual(text):
    assert text in read(SHOP).markdown


def test_a_stray_control_character_does_not_spoil_yaml():
    assert PUT_ORDER in read(SHOP.replace("Replace an", "Replace\x9d an")).markdown


def test_json_with_sorted_keys_reads_like_yaml():
    root = yaml_data.load(SHOP)
    root = {"components": {"x-padding": "x" * 20_000} | root.pop("components")} | root
    assert PUT_ORDER in read(root, "api.json").markdown


@pytest.mark.parametrize(
    ("fragment", "start"),
    [
        ("putOrder", "PUT"),
        ("/paths/~1orders~1{id}/put", "PUT"),
        ("/paths/~1orders~1{id}/put/responses/404", "404"),
        ("/components/schemas/Order", "Order"),
        ("/components/responses/Missing", "Missing"),
        ("/Open orders/putOrder", "PUT"),
        ("/default/delete_orders__id_", "DELETE"),
        ("operation/putOrder", "PUT"),
        ("tag/Open-orders/operation/putOrder", "PUT"),
        ("paths/~1orders~1{id}/delete", "DELETE"),
        ("section/Rate-limit", "Rate limit"),
    ],
)
def test_pointers_and_viewers_fragments_are_anchors(fragment, start):
    assert next(b.plain for b in read(SHOP).blocks if fragment in b.anchors).startswith(start)


def test_webhooks_callbacks_and_code_samples_are_shown():
    root = api({"Ping": {"properties": {"zen": {"type": "string"}}}}, ref("Ping"))
    call = copy.deepcopy(root["paths"]["/a"])
    root["paths"]["/a"]["post"]["callbacks"] = {"done": {"{$request.body#/url}": call}}
    root["paths"]["/a"]["post"]["x-codeSamples"] = [{"lang": "Shell", "source": "curl /a"}]
    text = read(root | {"webhooks": {"ping": call}}).markdown
    assert "```shell\ncurl /a\n```\n\n#### Callback POST {$request.body#/url}" in text
    assert "### Webhook POST ping\n\nRequest body (application/json, `Ping`)\n\n## Schemas" in text


def test_version_2():
    body = {"name": "pet", "in": "body", "schema": {"$ref": "#/definitions/Pet"}}
    tags = {"name": "tags", "in": "query", "type": "array", "items": {"enum": [1, "1"]}}
    done = {"description": "Done", "schema": {"type": "string"}, "examples": {"text/plain": "ok"}}
    root = {
        "swagger": "2.0",
        "host": "example.com",
        "basePath": "/v2",
        "schemes": ["https"],
        "consumes": ["application/json"],
        "paths": {"/pets": {"post": {"parameters": [body, tags], "responses": {"201": done}}}},
        "definitions": {"Pet": {"properties": {"name": {"type": "string"}}}},
    }
    text = read(root).markdown
    assert "Server `https://example.com/v2`" in text
    assert '- `tags` (query, array, each: one of `1` `"1"`)' in text
    assert "Request body (application/json, `Pet`)\n\n- `name` (string)" in text
    assert "- `201` (string): Done\n\nExample response 201:\n\n```\nok\n```" in text


def test_a_large_or_deep_shared_schema_is_named_and_not_repeated():
    schemas = {f"S{n}": {"properties": {f"f{n}": ref(f"S{n + 1}")}} for n in range(9)}
    schemas["S9"] = {"properties": {f"wide{n}": {} for n in range(100)}}
    text = read(api(schemas, {"properties": {"deep": ref("S0"), "wide": ref("S9")}})).text
    assert [text.count(name) for name in ("f2 ", "f3 ", "wide99")] == [2, 1, 1]
    assert "wide (S9)" in text


def test_a_copied_object_points_to_its_original():
    user = {"properties": {f"f{n}": {"type": "string"} for n in range(8)}}
    other = user | {"required": ["f0"]}
    schemas = {"A": {"properties": {"by": user}}, "B": {"properties": {"to": user, "cc": other}}}
    text = read(api(schemas, {})).markdown
    assert "- `to` (object)\n  - (The same fields as `by` in “A”.)\n- `cc`" in text
    assert text.count("`f7`") == 2


def test_fields_past_the_depth_limit_are_said_to_be_left_out():
    body = {"type": "string"}
    for _ in range(20):
        body = {"properties": {"inner": body}}
    assert "Fields at this depth are left out" in read(api({}, body)).text


def test_references_that_multiply_leave_the_file_as_written(monkeypatch):
    monkeypatch.setattr(spec, "MAX_WORK", 100_000)
    root = api({}, {"$ref": "#/x-0"})
    for n in range(10):
        root[f"x-{n}"] = {"properties": {name: {"$ref": f"#/x-{n + 1}"} for name in "abcdefgh"}}
    document = read(root)
    assert (document.text, document.text_kind) == (json.dumps(root), "data")
    assert "too long" in document.notes[0]


ALIAS_BOMB = "openapi: 3.0.0\npaths:\n  a0: &a0 [x]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    "text",
    [
        ALIAS_BOMB,
        "openapi: 3.0.0\npaths: &p {/a: *p}\n",
        '{"dependencies": {"swagger": "2.0.1"}, "paths": {"a": "b"}}',
        '{"openapi": "3.0.0", "paths": {"/cut',
    ],
    ids=range(4),
)
def test_what_cannot_be_a_manual_stays_as_it_is(text):
    assert read(text).text == text


def test_yaml_has_the_types_of_json():
    text = "a: &a {on: off, 200: ~}\nb: {<<: *a, on: '1', c: [true, 1e3, 010, -2, !!str 3]}"
    expected = {"on": "1", "200": None, "c": [True, 1000.0, "010", -2, "3"]}
    assert yaml_data.load(text)["b"] == expected


def test_yaml_loads_what_was_dumped():
    root = json.loads(json.dumps(yaml_data.load(SHOP)))
    assert yaml_data.load(yaml.safe_dump(root)) == root


def test_any_malformed_value_gives_well_formed_blocks():
    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    forged = "a\x02\x0f\ud800\n# b"
    wrong = [None, 1, True, "", forged, [], [[1]], {}, {forged: {forged: 1}}, {"$ref": forged}]
    wrong += [ref("Order"), {"$ref": "#/paths"}, {"allOf": [ref("Order")]}]
    shop, rng = json.loads(json.dumps(yaml_data.load(SHOP))), random.Random(0)
    for _ in range(250):
        root = copy.deepcopy(shop)
        for holder, key in rng.sample(list(places(root)), 4):
            holder[key] = rng.choice(wrong)
        document = read(root)
        assert not {"\x02", "\x0f", "\ud800"} & set(document.whole.text)
        assert all(b.text.count(LINK_START) == len(b.links) for b in document.blocks)
