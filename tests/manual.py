"""A small manual, as each kind of site publishes it."""

import json

PAGES = {
    "install": ("Installing", "Requirements", "The installer needs a compiler and a linker."),
    "guide/retries": (
        "Failures",
        "Retrying",
        "Set backoff_factor to wait longer between attempts.",
    ),
    "guide/proxies": ("Networks", "Tunnels", "A proxy tunnel hides the origin from the network."),
}
MARKERS = {
    "sphinx": '<html data-content_root="{root}">',
    "old sphinx": '<script src="{root}_static/documentation_options.js"></script>',
    "dirhtml": '<link rel="search" title="Search" href="{root}search/" />',
    "mkdocs": '<script src="{root}search/main.js"></script>',
    "material": '<script id="__config" type="application/json">{{"base": "{root}"}}</script>',
    "mdbook": '<script>var path_to_root = "{root}";</script>',
    "new mdbook": '<script>const path_to_root = "{root}";'
    ' window.path_to_searchindex_js = "{root}searchindex-1a2b.js";</script>',
    "plain": "",
}


def page(title, heading="", text="", head="", links=()):
    items = "".join(f'<li><a href="{target}">{words}</a>' for target, words in links)
    section = f'<h2 id="{heading.lower()}">{heading}</h2><p>{text}</p>' if heading else ""
    body = f"<main><h1>{title}</h1><p>This page is part of the manual.</p>{section}<ul>{items}</ul>"
    return f"<!doctype html>{head}<title>{title} - Acme</title>{body}</main>"


def publish(site, maker="sphinx", base="/docs/", headers=()):
    """Returns the URL of its home page, which links to nothing."""
    suffix = "/" if maker in ("dirhtml", "mkdocs", "material") else ".html"
    for name, parts in PAGES.items():
        root = "../" * (name + suffix).count("/") or "./"
        site.add(base + name + suffix, page(*parts, MARKERS[maker].format(root=root)))
    if maker != "plain":
        name, index = _index(maker, suffix)
        site.add(base + name, index, "text/javascript", headers=headers)
    return site.add(base, page("Home", head=MARKERS[maker].format(root="./")))


def many_pages(site, count, handler=None):
    """A site whose every page has one word of the query "gadget calibration". Returns its URL."""
    links = [(f"/p{n}.html", f"Gadget {n}") for n in range(count)]
    for path, words in links:
        site.add(path, page(words))
        if handler:
            site.routes[path] = handler
    return site.add("/", page("Home", links=links))


def sitemap(urls, kind="url"):
    items = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    top = "urlset" if kind == "url" else "sitemapindex"
    return f'<?xml version="1.0"?><{top}>{items}</{top}>'


def paths(site):
    return [request.path for request in site.requests]


def _index(maker, suffix):
    sections = [
        (f"{name}{suffix}#{heading.lower()}", heading, text)
        for name, (_, heading, text) in PAGES.items()
    ]
    if maker in ("mkdocs", "material"):
        docs = [{"location": url, "title": title, "text": text} for url, title, text in sections]
        return "search/search_index.json", json.dumps({"docs": docs})
    if "mdbook" in maker:
        docs = {n: {"title": title, "body": text} for n, (_, title, text) in enumerate(sections)}
        urls = [url for url, _, _ in sections]
        data = json.dumps({"doc_urls": urls, "index": {"documentStore": {"docs": docs}}})
        if maker == "mdbook":
            return "searchindex.js", f"Object.assign(window.search, {data});"
        return "searchindex-1a2b.js", f"Object.assign(window.search, JSON.parse('{data}'));"
    terms = {"compil": 0, "backoff_factor": [1], "attempt": 1, "proxi": [2]}
    titles = [title for title, _, _ in PAGES.values()]
    data = json.dumps({"docnames": list(PAGES), "titles": titles, "terms": terms})
    if maker == "old sphinx":
        for key in ("docnames", "titles", "terms", *terms):
            data = data.replace(f' "{key}"', key).replace(f'{{"{key}"', f"{{{key}")
    return "searchindex.js", f"Search.setIndex({data})"
