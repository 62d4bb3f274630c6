"""Fixed strategies that drive pi-web-access from a site's home page towards an answer.

Without a key, a model or a search engine it offers: several pages in one call, as Markdown or as
raw HTML; slices of 30,000 characters; and a search of a stored page, literal or fuzzy. A strategy
sees only the question and the replies, and picks links by their words.
"""

import html
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, pairwise
from urllib.parse import urldefrag, urljoin

import Stemmer

SLICE = 30_000  # the most that it returns at once
MAX_FIND_TEXTS = 10
FEW_LINKS = 10
ERROR_PAGE_CHARS = 1000  # in raw mode, a 404 is listed as a short page
# Where the usual generators put their lists of pages: the rival may guess these.
LISTS = ("llms.txt", "contents.html", "genindex-all.html", "genindex.html", "bookindex.html")
FILLER = re.compile(
    r"a|an|and|are|as|at|be|but|by|can|do|does|for|from|get|how|i|if|in|into|is|it|its|make|me|my"
    r"|of|on|or|so|some|that|the|to|what|when|which|with|without"
)
HTML_LINK = re.compile(r'(?s)href="([^"]+)"[^>]*>(.{0,200}?)</a>((?:(?!<a |<li).){0,200})')
INDEX_TERM = re.compile(r'<dt[^>]*>([^<]+)<a [^>]*href="([^"]+)"')  # it stands before its link
MARKDOWN_LINK = re.compile(r"\[([^\]\n]+)\]\(([^)\s]+)[^)\n]*\)([^\[\n]{0,200})")
PAGE = re.compile(r"(/[^./]*|\.html)$")
stem = Stemmer.Stemmer("english").stemWord


def keywords(question):
    words = re.findall(r"\w+", question.lower())
    return list(dict.fromkeys(word for word in words if not FILLER.fullmatch(word)))


def stems(text):
    """Of whole names, and of their parts."""
    parts = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)
    return set(map(stem, keywords(f"{text} {parts}")))


def without_tags(text):
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text))


class Links:
    """The site's pages that the replies have named, with the words of each link."""

    def __init__(self, home):
        self.home = home
        self.entries = defaultdict(list)

    def note(self, base, text):
        found = HTML_LINK.findall(text)
        found += [(href, term, "") for term, href in INDEX_TERM.findall(text)]
        found += [(href, words, rest) for words, href, rest in MARKDOWN_LINK.findall(text)]
        for href, words, rest in found:
            is_cut = re.search(r"[\s…]", href)  # by the end of an excerpt
            if is_cut or ("//" in href and not href.startswith(self.home)):
                continue
            url, fragment = urldefrag(urljoin(base, html.unescape(href)))
            path = url.removeprefix(self.home)
            if url.startswith(self.home) and PAGE.search(url) and "genindex" not in path:
                label = without_tags(f"{words} {rest}")
                self.entries[url].append(stems(f"{label} {path.removesuffix('.html')} {fragment}"))

    def best(self, question):
        """Pages by their best link and by all their links together; rare words count most."""
        wanted = stems(question)
        matched = {url: wanted & set().union(*links) for url, links in self.entries.items()}
        pages_with = Counter(word for words in matched.values() for word in words)

        def weight(words):
            return sum(math.log(1 + len(matched) / pages_with[word]) for word in words)

        def score(url):
            links = self.entries[url]
            best_link = max(weight(wanted & link) / len(link or "-") ** 0.2 for link in links)
            return best_link + weight(matched[url]) / 2

        return sorted(matched, key=score, reverse=True)


class NotStored(Exception):
    """The rival keeps only its last 50 fetches."""


@dataclass
class Stored:
    """A page that the rival holds."""

    url: str
    chars: int
    handle: dict
    shown: int = 0


@dataclass(frozen=True)
class Strategy:
    lists: bool = True  # also take links from the site's contents and indexes
    find: str = "words"  # "words", "pairs", "fuzzy", or "" not to search a page
    slices: int = 0  # how many to read of a page in which the search shows no answer
    batch: int = 1  # pages in one fetch; with more than one, their starts are not shown
    mode: str = "readable"

    def __call__(self, job):
        """Make calls until `job` stops them. Every reply's links join the choice."""
        links = Links(job.home)
        (read_lists if self.lists else read_home)(job, links)
        seen = {job.home, job.home + "index.html", job.home + "contents.html"}
        while urls := [url for url in links.best(job.question) if url not in seen][: self.batch]:
            seen.update(urls)
            for page in self.open(job, links, urls):
                self.look_in(job, links, page)

    def open(self, job, links, urls):
        """The pages of which some text is still unseen."""
        if len(urls) > 1:
            return fetch(job, urls, self.mode)
        text = job.ask("fetch_content", urls[0], url=urls[0], mode=self.mode)
        links.note(urls[0], text)
        cut = re.search(r'Showing (\d+) of (\d+) chars.*responseId: "(\w+)"', text[-400:])
        return [Stored(urls[0], int(cut[2]), {"responseId": cut[3]}, int(cut[1]))] if cut else []

    def look_in(self, job, links, page):
        if self.find:
            links.note(page.url, get(job, page, **search_terms(job.question, self.find)))
        offset = page.shown
        for _ in range(self.slices):
            text = get(job, page, offset=offset)
            links.note(page.url, text)
            if not (onward := re.search(r"offset: (\d+)", text[-400:])):
                return
            offset = int(onward[1])


def read_home(job, links):
    links.note(job.home, job.ask("fetch_content", job.home, url=job.home))
    if len(links.entries) < FEW_LINKS:  # its extractor took the contents for a menu
        links.note(job.home, job.ask("fetch_content", job.home, url=job.home, mode="raw"))


def read_lists(job, links):
    """Raw HTML keeps the menus, and is quick."""
    pages = fetch(job, [job.home, *(job.home + name for name in LISTS)], "raw")
    pages = [page for page in pages if page.chars > ERROR_PAGE_CHARS]
    if any("genindex-all" in page.url for page in pages):  # the other has only its letters
        pages = [page for page in pages if not page.url.endswith("genindex.html")]
    for page in pages:
        if page.chars <= SLICE:
            links.note(page.url, get(job, page))
        elif page.url == job.home:  # as Markdown, more of it fits
            read_home(job, links)
        else:
            links.note(page.url, get(job, page, **search_terms(job.question, "entries")))


def right_page_given(job):
    """No real strategy: as if one call to a search engine always named the right page."""
    job.count()
    reader, links = Strategy(slices=10), Links(job.home)
    for page in reader.open(job, links, job.right_urls()[:1]):
        reader.look_in(job, links, page)


def fetch(job, urls, mode):
    """Given several URLs it stores them, and shows only their sizes."""
    listing = job.ask("fetch_content", None, urls=urls, mode=mode)
    response = re.search(r'responseId: "(\w+)"', listing)
    lines = re.findall(r"(?m)^- http\S+: Error - |\((\d+) chars\)$", listing)
    return [
        Stored(url, int(chars), {"responseId": response[1], "urlIndex": index})
        for index, (url, chars) in enumerate(zip(urls, lines, strict=True))
        if chars
    ]


def get(job, page, **arguments):
    text = job.ask("get_search_content", page.url, **page.handle, **arguments)
    if not text.startswith("# "):  # a wrong call of ours must not count against the rival
        raise NotStored(text)
    return text


def search_terms(question, kind):
    """Common words overflow its reply, which then has one excerpt for each; so long words lead."""
    words = sorted(keywords(question), key=len, reverse=True)
    if kind == "fuzzy":  # paragraphs with 60% of the words
        return {"findText": " ".join(words), "findMode": "fuzzy"}
    if kind == "pairs":  # paragraphs with any two of them
        pairs = [" ".join(pair) for pair in combinations(words[:5], 2)]
        return {"findText": pairs or words, "findMode": "fuzzy"}
    texts = list(map(root, words))
    if kind == "entries":  # links that start with a word; a dotted name; a file; neighbouring words
        first, second, *_ = in_order = keywords(question)
        texts = [f">{text}" for text in texts[:4]]
        texts += [f"{first}.{root(second)}", f"/{root(first)}.h"]
        texts += [f"{word} {root(following)}" for word, following in pairwise(in_order)]
    return {"findText": texts[:MAX_FIND_TEXTS]}


def root(word):
    """The letters with which each form of the word starts."""
    return stem(word).removesuffix("i")


STRATEGIES = {
    "home page's links, find words": Strategy(lists=False),
    "indexes, first slice only": Strategy(find=""),
    "indexes, three slices": Strategy(find="", slices=2),
    "indexes, find words": Strategy(),
    "indexes, find words, read on": Strategy(slices=1),
    "indexes, find pairs of words": Strategy(find="pairs"),
    "indexes, find fuzzily": Strategy(find="fuzzy"),
    "indexes, three pages at once, find words": Strategy(batch=3),
    "indexes, raw HTML, find words": Strategy(mode="raw"),
}
