"""Source and data files: their exact text, and the structure that is known of it."""

import json
import random

import pytest
import yaml

from webtools import formats
from webtools.formats import nodes


def read(text, name="", sent=""):
    data, url = text.encode(), f"https://example.com/{name}"
    return formats.read(formats.sniff(data, url, sent), data, url, sent)


def members(document):
    """The text of each node, by its key path."""
    found, path = {}, []
    for node in document.nodes:
        path[node.depth - 1 :] = [node.key]
        assert len(path) == node.depth
        found[tuple(path)] = document.text[node.start : node.end]
    return found


def random_value(rng, depth=0):
    words = ["a", "on", "é😀", 'q"]', "x/y", "k: v", "\\", "{", "1.10", "two words"]
    if depth and (depth > 3 or rng.random() < 0.4):
        return rng.choice([*words, "line\nend", 1, -2.5, True, None, [], {}])
    if depth and rng.random() < 0.5:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(1, 4))]
    return {key: random_value(rng, depth + 1) for key in rng.sample(words, rng.randrange(1, 4))}


def values(value, path=()):
    """Each member, by its key path, as the collection that would hold it alone."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, str(key)), {key: inner} if isinstance(value, dict) else [inner]
            yield from values(inner, (*path, str(key)))


@pytest.mark.parametrize("style", [{"indent": 2}, {"separators": ",:", "ensure_ascii": False}])
def test_each_member_of_json_is_a_node(style):
    rng = random.Random(0)
    for _ in range(100):
        value = random_value(rng)
        text = json.dumps(value, **style)
        document = read(text)
        assert (document.text, document.text_kind) == (text, "data")
        found, expected = members(document), dict(values(value))
        assert list(found) == list(expected)
        for path, alone in expected.items():
            brackets = "{%s}" if isinstance(alone, dict) else "[%s]"
            assert json.loads(brackets % found[path]) == alone


def test_each_member_of_yaml_is_a_node():
    rng = random.Random(0)
    for _ in range(60):
        value = json.loads(json.dumps(random_value(rng)))
        text = yaml.dump(value, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)
        document = read(text, "a.yml")
        assert document.text == text
        for node, (path, alone) in zip(document.nodes, values(value), strict=True):
            margin = " " * (node.start - text.rfind("\n", 0, node.start) - 1)
            assert (node.depth, node.key) == (len(path), path[-1])
            assert yaml.load(margin + text[node.start : node.end], yaml.CSafeLoader) == alone


@pytest.mark.parametrize(
    ("name", "text", "path", "member"),
    [
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n', ("1", "a"), '"a": 2'),
        ("tsconfig.json", '// Base\n{/* why */ "a": [1,], // note\n}', ("a",), '"a": [1,]'),
        ("a.json", '{"a\\u0002": 1}', ("a\\u0002",), '"a\\u0002": 1'),
        ("a.yaml", "a: 1\n---\na: 2\n", ("1", "a"), "a: 2"),
        ("ci.yml", "on:\n  push:\n\n# Next\njobs: *all\n", ("on",), "on:\n  push:"),
        ("pod", "apiVersion: v1\nkind: Pod\n", ("kind",), "kind: Pod"),
    ],
)
def test_other_spellings_of_data(name, text, path, member):
    assert members(read(text, name))[path] == member


def test_a_large_file_keeps_its_largest_nodes_with_their_parents(monkeypatch):
    monkeypatch.setattr(nodes, "MAX_NODES", 20)
    text = json.dumps({"small": [{"n": n} for n in range(200)], "last": {"long": "x" * 99}})
    found = members(read(text))
    assert len(found) <= 20
    assert found["last", "long"] == f'"long": "{"x" * 99}"'


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.json", '{"a": [1, 2', "source"),
        ("a.json", '{"a": [1}]', "source"),
        ("a.json", "[" * 100_000 + "]" * 100_000, "source"),
        ("a.yaml", "a: " + "[" * 100_000, "source"),
        ("chart.yaml", "name: {{ .Values.name }}\n", "source"),
        ("a.py", "print(1)\n", "source"),
        ("Makefile", "all:\n", "source"),
        ("requirements.txt", "httpx\n", "source"),
        ("install", "#!/bin/sh\n", "source"),
        ("7", "diff --git a/x b/x\n", "source"),
        ("build.log", "Started\n", "source"),
        ("job.txt", "2026-01-02 10:00 up\n2026-01-02 10:01 down\n", "source"),
        ("rfc1.txt", "Status: a memo.\n", ""),
        ("LICENSE", "Permission is granted.\n", ""),
    ],
    ids=lambda value: value[:16],
)
def test_other_text_is_source_or_prose(name, text, kind):
    document = read(text, name)
    assert (document.text, document.text_kind, document.nodes) == (text, kind, [])


@pytest.mark.parametrize(
    ("name", "sent", "header", "rows"),
    [
        ("a.csv", "", "id,name", "\n1,Ann\n"),
        ("a.tsv", "", "id\tname", "\n1\tAnn\n"),
        ("export", "text/csv", 'id;"full\nname"', "\n1;Ann\n"),
        ("a.csv", "", "# Made by hand, in May\nStaff,,\n\nid,name,age", "\n1,Ann,3\n"),
        ("a.csv", "", "Person,,Pay\nid,name,rate", "\n1,Ann,3\n"),
        ("a.csv", "", "x;y", "\n1,5;2,5\n3,5;4\n"),
        ("a.tsv", "", "##v1\n#chrom\tstart", "\nX\t1\nY\t2\n"),
        ("a.csv", "", "name", '\nAnn\n"Bo, Jr"\n'),
    ],
)
def test_a_table_knows_its_header(name, sent, header, rows):
    document = read(header + rows, name, sent)
    assert (document.text_kind, document.text[: document.header_end]) == ("rows", header)


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.c", "a\x02b\x0f\u202e\u3164\U000e0041", r"a\u0002b\u000f\u202e\u3164\U000e0041"),
        ("a.sh", "RED='\x1b[31m'", r"RED='\u001b[31m'"),
        ("a.csv", "a,b\n1\u200b,2\r3\n", "a,b\n1\\u200b,2\\u000d3\n"),
        ("a.txt", "one\x1ftwo", r"one\u001ftwo"),
    ],
)
def test_an_invisible_character_is_shown_as_an_escape(name, text, shown):
    document = read(text, name)
    assert document.text == shown
    assert "shown as escapes" in document.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.log", "\x1b[1;38;5;9mFAIL\x1b[0m\x1b[K \x1b]8;;http://a\x1b\\b\x1b(B", "FAIL b"),
        ("logfile", "[1] \x1b[32mok\x1b[m", "[1] ok"),
        ("man.txt", "N\bNa\bam\bme\be _\bf\n\f\nco\xadop", "Name f\n\ncoop"),
    ],
)
def test_what_only_styles_a_log_or_prose_goes_whole(name, text, shown):
    document = read(text, name)
    assert (document.text, document.notes) == (shown, [])
