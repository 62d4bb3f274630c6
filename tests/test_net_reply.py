"""What a failed reply says."""

import json
import random
import time
from email.utils import formatdate

import pytest

from webtools.net.reply import MAX_MESSAGE, Reply


def reply(body="", status=403, headers=None):
    body = body if isinstance(body, bytes) else body.encode()
    return Reply("https://a.test/", status, headers or {}, body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('{"message": "Caf\\u00e9\\nclosed", "error": "other"}', "Café closed"),
        ('{"error_id": 502, "error_message": "too many"}', "too many"),
        ('{"error": {"code": 1, "detail": "No key"}}', "No key"),
        ('\ufeff{"detail": {"error": "No key"}}', "No key"),
        ('{"errors": [{"detail": "Not found"}]}', "Not found"),
        ('{"reason": 7}', '{"reason": 7}'),
        ("Slow \x1bdown.\n", "Slow down."),
        ("\n<html><p>Forbidden", ""),
        (b"\x89PNG\r\n\x1a\n\0\0", ""),
    ],
)
def test_the_message_of_an_api(body, message):
    assert reply(body).api_message() == message


def test_any_body_gives_one_short_line():
    chance = random.Random(4)
    pieces = ['{"error":', '{"message":', "[", "]", "}", '"\\ud800\\n"', "9" * 5000, "null", "\n"]
    bodies = ["".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(300)]
    for body in [*bodies, "[" * 10**6, json.dumps({"message": "word " * 10**5})]:
        message = reply(body).api_message()
        assert len(message) <= MAX_MESSAGE and message.isprintable()


def test_retry_after_is_seconds_or_a_date():
    def seconds(value):
        return reply(headers={"retry-after": value}).retry_after()

    assert [seconds(value) for value in ("7", " 1.5", "", "-3", "soon")] == [7, 1.5, 0, 0, 0]
    assert 500 < seconds(formatdate(time.time() + 600, usegmt=True)) <= 600
    assert seconds(formatdate(0, usegmt=True)) == reply().retry_after() == 0


@pytest.mark.parametrize(
    ("body", "status", "wanted"),
    [
        ("Please respect our robot policy.", 403, True),
        ('<a href="/wiki/User-Agent_policy">Why?</a>', 429, True),
        ("Your User-Agent must hold contact information.", 403, True),
        ("Put an email address into the user agent.", 403, True),
        ("An article on robot policy.", 200, False),
        ("<p>Your User-Agent: x</p><p>Contact information: see below</p>", 403, False),
    ],
)
def test_a_refusal_that_wants_a_contact(body, status, wanted):
    assert reply(body, status).wants_contact == wanted
