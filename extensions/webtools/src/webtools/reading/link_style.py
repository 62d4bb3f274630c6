"""How a view's links are written: by number, or by address."""

from collections.abc import Callable, Sequence

from webtools.document.links import LINK, destination

# The model will want these for a command, so they keep their address.
_DOWNLOADS = frozenset(
    """zip tar tgz bz bz2 tbz tbz2 gz xz txz zst 7z rar whl egg gem jar war crate nupkg vsix deb rpm
    apk snap appimage dmg pkg exe msi msix dll so dylib bin iso img qcow2 wasm onnx gguf safetensors
    parquet""".split()  # noqa: SIM905
)


class LinkStyle:
    """Links by number, where no number has more than `digits` digits, or else by address."""

    def __init__(self, digits: int | None) -> None:
        self._digits = digits

    def width(self, url: str) -> int:
        return len(self._target(url, 10 ** (self._digits or 0) - 1))

    def finish(self, text: str, assign: Callable[[Sequence[str]], Sequence[int]]) -> str:
        """Fill in the targets that a view left open, with the numbers that `assign` gives."""
        numbers = iter(assign(LINK.findall(text)))
        return LINK.sub(lambda match: self._target(match[1], next(numbers)), text)

    def _target(self, url: str, number: int) -> str:
        return f"@{number}" if self._digits and not _is_download(url) else destination(url)


def _is_download(url: str) -> bool:
    address = url.partition("#")[0].partition("?")[0]
    _, _, path = address.partition("//")[2].partition("/")
    _, dot, suffix = path.rpartition(".")
    return bool(dot) and suffix.lower() in _DOWNLOADS
