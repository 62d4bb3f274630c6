"""The steps of a site's search that make or use its catalogue. They run in readers."""

from webtools.conversion.parcels import Parcel, held
from webtools.document import Document
from webtools.formats.plain import decode
from webtools.reading.words import STOP_WORDS, root_of, split_words
from webtools.search.site import indexes, links, scope
from webtools.search.site.catalogue import Catalogue
from webtools.search.site.indexes import Index
from webtools.search.site.leads import Lead, best_leads, most_mentioned


def find_index(data: bytes, url: str) -> Index | None:
    return indexes.find(data.decode(errors="replace"), url)


def contents_pages(pages: list[Parcel], within: str) -> list[str]:
    return links.contents_pages([page.unpack(Document.from_json) for page in pages], within)


def from_index(index: Index, data: bytes) -> Parcel | None:
    try:
        catalogue = indexes.read(index, decode(data, ""))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None  # some hosts answer any path with a page
    return _pack(catalogue) if catalogue.urls else None


def from_links(origin: str, pages: list[Parcel], listed: list[str]) -> Parcel:
    """A catalogue of what these pages link to, and of the addresses that a sitemap has `listed`."""
    catalogue = Catalogue(origin)
    for page in pages:
        document = page.unpack(Document.from_json)
        catalogue.add(document.url, document.title)
        links.add_links(catalogue, document)
    for url in _on_own_host(listed, catalogue):
        catalogue.page(url)
    return _pack(catalogue.finish())


def count_pages(catalogue: Parcel, within: str) -> int:
    return sum(scope.lies_in(url, within) for url in unpack(catalogue).urls)


def choose(
    catalogue: Parcel, read: list[Parcel], query: str, within: str, count: int
) -> list[Lead]:
    """The pages to read, the best first. The links of those that were `read` count too."""
    known = unpack(catalogue)
    roots = [root_of(word) for word in split_words(query) if word not in STOP_WORDS]
    if len(known.urls) < count:  # any link may be needed, not only those that match
        roots = []
    learnt = Catalogue(known.base)
    for page in read:
        links.add_links(learnt, page.unpack(Document.from_json), roots)
    catalogues = [known, learnt.finish()]
    leads = best_leads(catalogues, query, within, count)
    if len(leads) < count:
        leads += most_mentioned(catalogues, within, count)
    return leads


def unpack(catalogue: Parcel) -> Catalogue:
    held.pinned = catalogue.key  # the pages that a search reads would push it out
    return catalogue.unpack(Catalogue.unpack)


def _pack(catalogue: Catalogue) -> Parcel:
    parcel = Parcel.of(catalogue.pack())
    held.remember(parcel.key, len(parcel.data), lambda: catalogue)
    return parcel


def _on_own_host(listed: list[str], catalogue: Catalogue) -> list[str]:
    """A copy of a site has its original's sitemap, whose paths hold here too if links agree."""
    origin = catalogue.base
    if any(url.startswith(origin) for url in listed):
        return listed
    moved = [scope.moved_to(origin, url) for url in listed]
    linked = catalogue.numbers.keys() - {scope.page_key(origin)}
    return moved if any(scope.page_key(url) in linked for url in moved) else []
