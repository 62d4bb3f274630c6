"""Put in reading order, and in plain tags, what a page arranges by roles and style sheets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from turbohtml import Document, Element, Node

from webtools.base.patterns import pattern
from webtools.base.text import one_line

MAX_TAB_LABEL = 80  # characters
# What stands before a heading in its header is a badge, a date or the like, and no more.
MAX_BADGE_CHARS = 120
MAX_BADGE_NODES = 8

_TAB_STRIPS = (
    "[role=tablist], ul[class*=tabs], div[class*=tab]:has(> label, > button):not(:has(> div))"
)
_NAMED_AS_TABS = pattern(r"(?<![a-z])tab(?!le)")
_LAST_OF_BUTTONS = "button + button:last-child"
_HIDDEN = "[hidden], .hidden, .d-none, [style*='display:none'], [style*='display: none']"
_TITLED_PANELS = "div[data-title][class*=tab]:not([class*=table])"
_TABLES = ":is([role=table], [role=grid], [role=treegrid]):not(table)"
_CELLS = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_AFTER_SOMETHING = f":is({_HEADINGS}):is(:not(:first-child), :not(:first-child) > *)"
_LEVELS = frozenset("123456")
_HEADERS = "summary, header, hgroup, section, article"


def label_tabs(tree: Document) -> None:
    """Move each tab's label from the strip of labels to the top of its panel."""
    for panel in tree.select(_TITLED_PANELS):  # a script would make the strip
        _label(panel, one_line(panel.attr("data-title") or "", MAX_TAB_LABEL))
    for button in tree.select(_LAST_OF_BUTTONS):
        if isinstance(button.parent, Element) and _switches_code(button.parent):
            button.parent.attrs["role"] = "tablist"
    strips = tree.select(_TAB_STRIPS)
    if not strips:
        return
    # A tab names its panel's id, or the panel names the tab's.
    by_id = {e.attr("aria-labelledby"): e for e in tree.select("[role=tabpanel][aria-labelledby]")}
    by_id |= {element.attr("id"): element for element in tree.select(":is(div, section)[id]")}
    for strip in strips:
        tabs = strip.select("[role=tab]") or strip.select(":scope > :is(label, li, button, a)")
        if len(tabs) < 2 or strip.select_one("[role=tabpanel], [role=tablist], pre"):
            continue
        by_role = strip.attr("role") == "tablist"
        if not by_role and not _NAMED_AS_TABS.search(strip.attr("class") or ""):
            continue
        shown = [(tab, panel) for tab, panel in _panels(strip, tabs, by_id) if _has_text(panel)]
        labels = {tab: " ".join(tab.text.split()) for tab in tabs}
        if len(shown) < (1 if by_role else 2) or max(map(len, labels.values())) > MAX_TAB_LABEL:
            continue
        for tab, panel in shown:
            label = labels.pop(tab)
            if len(shown) == 1 and (others := ", ".join(filter(None, labels.values()))):
                label += f" (other tabs, whose text is not in the page: {others})"
                strip.clear()
            _label(panel, label)
            tab.clear()


def _switches_code(row: Element) -> bool:
    """Whether it is a row of buttons, with a block of code for each and only one of those shown."""
    if row.select_one(":scope > :not(button)"):
        return False
    panels = [panel for _, panel in _panels(row, row.select(":scope > button"), {})]
    shown = sum(not panel.matches(_HIDDEN) for panel in panels)
    return len(panels) > shown == 1 and all(p.tag == "pre" or p.find("pre") for p in panels)


def _panels(
    strip: Element, tabs: list[Element], by_id: dict[str | None, Element]
) -> list[tuple[Element, Element]]:
    """Each tab with its panel: the one that it names, or else the one in the same place."""
    named = [(tab, panel) for tab in tabs if (panel := by_id.get(_panel_id(tab))) and panel != tab]
    if len({panel for _, panel in named}) < len(named):  # the tabs filter one panel
        return []
    if len(named) > 1:
        return named
    if strip.select_one("a[href]:not([href^='#'])"):  # a menu
        return []
    # The strip may be wrapped, and so may the panels.
    most = len(tabs) + 1
    runs = (_first_elements(e.next_siblings, most) for e in (strip, *islice(strip.ancestors, 2)))
    after = next(filter(None, runs), [])
    within = _first_elements(after[0], most) if after else []
    for candidates in after, within:
        panels = [e for e in candidates if e.attr("role") == "tabpanel"] or candidates
        if len(panels) == len(tabs) and _are_alike(panels):
            return list(zip(tabs, panels, strict=True))
        if len(panels) == 1 and panels[0].attr("role") == "tabpanel":  # scripts make the others
            return [(tab, panels[0]) for tab in tabs if tab.attr("aria-selected") == "true"][:1]
    return []


def _has_text(element: Element) -> bool:
    return next(element.stripped_strings, None) is not None


def _panel_id(tab: Element) -> str:
    control = tab.select_one("a, button") or tab
    names = ("aria-controls", "data-bs-target", "data-target", "href", "id")
    targets = (element.attr(name) for element in (tab, control) for name in names)
    return next(filter(None, targets), "#").removeprefix("#") or "#"


def _are_alike(panels: list[Element]) -> bool:
    return all(panel.tag == panels[0].tag for panel in panels) and panels[0].matches(
        "div, section, pre, figure, li"
    )


def _label(panel: Element, label: str) -> None:
    if not label or next(panel.stripped_strings, "") == label:  # the panel says it already
        return
    paragraph = Element("p")
    paragraph.text = label
    if panel.tag == "pre":
        panel.insert_before(paragraph)
    else:
        panel.insert(0, paragraph)


def follow_roles(tree: Document) -> None:
    """Give their own tags to the tables and headings that are made of other elements."""
    for element in tree.select("[role=heading][aria-level], [role=table], [role$=grid]"):
        if element.matches(_TABLES):
            rows = [row for row in element.select("[role=row]") if row.closest(_TABLES) == element]
            _make_table([_cells_of(row) for row in rows if row.tag != "tr"])
        elif element.matches("div, p, span") and element.attr("aria-level") in _LEVELS:
            element.tag = f"h{element.attr('aria-level')}"
    for grid in tree.select("div[class$=-column-summary]"):  # Javadoc's
        cells = list(_elements(grid))
        if width := sum(cell.has_class("table-header") for cell in cells):
            _make_table([cells[start : start + width] for start in range(0, len(cells), width)])


def _cells_of(row: Element) -> list[Element]:
    return [cell for cell in row.select(_CELLS) if cell.closest("[role=row]") == row]


def _make_table(rows: list[list[Element]]) -> None:
    rows = [cells for cells in rows if cells]
    if not rows:
        return
    table = Element("table")
    (rows[0][0].closest("[role=row]") or rows[0][0]).insert_before(table)
    for cells in rows:
        row = Element("tr")
        table.append(row)
        for cell in cells:
            place = Element("th" if cell.matches("[role$=header], .table-header") else "td")
            for span in ("colspan", "rowspan"):
                place.attrs[span] = cell.attr(f"aria-{span}") or "1"
            row.append(place)
            place.append(cell)


def lead_with_headings(tree: Document) -> None:
    """Move a heading before the badges in its own header, or they would join the section above."""
    title = tree.select_one("h1")
    for heading in tree.select(_AFTER_SOMETHING):
        if heading == title:  # there is no section above it
            continue
        first: Element = heading
        for holder in islice(heading.ancestors, 2):
            if not isinstance(holder, Element):
                break
            before = list(islice(first.previous_siblings, MAX_BADGE_NODES + 1))
            if any(type(node) is Element for node in before):
                if _is_header(holder, first) and _are_badges(before):
                    heading.insert_before(Element("div"))  # still ends the line before it
                    holder.insert(0, heading)
                break
            first = holder


def _is_header(holder: Element, titled: Element) -> bool:
    """Whether `holder` is all about the heading in its child `titled`."""
    if holder.matches(_HEADERS):
        return True
    ends_with_it = next(_elements(titled.next_siblings), None) is None
    return ends_with_it and holder.matches(
        "div:is([id], [class*=head i], [class*=title i]):has(> :is(h1, h2, h3, h4, h5, h6))"
    )


def _are_badges(nodes: list[Node]) -> bool:
    if len(nodes) > MAX_BADGE_NODES:
        return False
    for element in _elements(nodes):
        if element.matches(f"{_HEADINGS}, pre") or element.select_one(f"{_HEADINGS}, pre"):
            return False
    return 0 < len(" ".join("".join(node.text for node in nodes).split())) <= MAX_BADGE_CHARS


def _first_elements(nodes: Iterable[Node], count: int) -> list[Element]:
    return list(islice(_elements(nodes), count))


def _elements(nodes: Iterable[Node]) -> Iterator[Element]:
    return (node for node in nodes if isinstance(node, Element))
