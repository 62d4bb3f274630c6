"""The Pi worker, spoken to as the extension does."""

import sys

from pi import EXTENSION, Lines


class Worker(Lines):
    def __init__(self, env, records=(), *, can_ask=False, python=(sys.executable,), **options):
        super().__init__([*python, "-I", EXTENSION / "start.py"], env=env, **options)
        self.send("start", records=list(records), can_ask=can_ask)

    def begin(self, number, call):
        name, arguments = call
        self.send("call", id=number, name=name, arguments=arguments, user_texts=[])

    def call(self, call):
        self.begin(0, call)
        return self.wait("reply", id=0)

    def records(self):
        return [message["record"] for message in self.seen if message["type"] == "record"]
