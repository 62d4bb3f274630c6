"""Asking a person, once a session, whether a setting may be widened."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from webtools.base import config_file
from webtools.base.settings import Settings, config_path

# Shows a question with choices; returns the one chosen, or None when nobody answers.
Ask = Callable[[str, Sequence[str]], Awaitable[str | None]]

CHOICES = {"Yes, for this session": "session", "Yes, always": "always", "No": "no"}


class Consent:
    """Consent to give `setting` a `value`; or, if the setting is a list, to add the value to it.

    After "always" the settings speak for themselves, so that the user can take it back there.
    """

    def __init__(self, ask: Ask | None, setting: str, value: str) -> None:
        self.decision = ""  # "session", "always", "no", or empty while nobody was asked
        self._ask = ask
        self._setting = setting
        self._value = value
        self._asking = asyncio.Lock()

    @property
    def given(self) -> bool:
        return self.decision in ("session", "always")

    async def seek(self, question: str, settings: Settings) -> list[str]:
        """Ask, unless it is decided or nobody can be asked. Calls that overlap share one question.

        Returns notes on what could not be done as chosen.
        """
        async with self._asking:
            if self.decision or not self._ask:
                return []
            question = f'{question} "Always" is saved in {config_path()}.'
            choice = await self._ask(question, list(CHOICES))
            self.decision = CHOICES.get(choice or "", "no")
            if self.decision == "always" and (obstacle := self._save(settings)):
                self.decision = "session"
                return [obstacle]
            return []

    def _save(self, settings: Settings) -> str:
        """Write the choice to the settings file. Returns why it will not last, if it will not."""
        path, setting, value = config_path(), self._setting, self._value
        default = getattr(Settings, setting)
        try:
            if isinstance(default, tuple):
                config_file.add_item(path, setting, value, default)
            else:
                config_file.set_value(path, setting, value)
        except (OSError, ValueError):
            return f"{path} could not be changed, so the choice holds for this session only."
        origin = settings.origins.get(setting, str(path))
        if origin != str(path):
            return f"{origin} overrides the saved choice; the user should put {value} in it."
        return ""
