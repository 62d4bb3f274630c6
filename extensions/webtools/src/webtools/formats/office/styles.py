"""Named styles, each of which inherits from another."""

from collections.abc import Hashable

from webtools.formats.office.marks import Look, is_plain

MAX_ANCESTORS = 20  # also ends a ring of styles that inherit from each other


class Styles:
    def __init__(self) -> None:
        self._own: dict[Hashable, tuple[Hashable, Look]] = {}
        self._whole: dict[Hashable, Look] = {}

    def add(self, name: Hashable, parent: Hashable, look: Look) -> None:
        self._own[name] = parent, look

    def are_plain(self) -> bool:
        return all(is_plain(look) for _, look in self._own.values())

    def look(self, name: Hashable) -> Look:
        if name not in self._whole:
            look, ancestor = Look(), name
            for _ in range(MAX_ANCESTORS):
                if ancestor not in self._own:
                    break
                ancestor, own = self._own[ancestor]
                look = own | look
            self._whole[name] = look
        return self._whole[name]
