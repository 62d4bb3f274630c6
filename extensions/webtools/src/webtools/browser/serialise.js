// Writes a frame out as HTML, as it is drawn. `watch` comes from watch.js. Each inner frame is
// written as `mark`, and its element added to `watch.frames`.
(watch, mark) => {
  const MIN_FRAME_WIDTH = 200; // a smaller frame is a button or a tracker
  const MIN_FRAME_HEIGHT = 100;
  const SKIPPED = new Set(["style", "link", "meta", "noscript", "template", "base"]);
  const EMPTY = new Set(["area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"]);
  // Classes and roles of what a click would show.
  const OPENS = /\b(tabs?|tabpanel|pane|panel|collaps\w*|accordion|spoiler|answer|code-?group)(\b|_)/i;
  const ESCAPES = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };

  const isTop = window === top;
  const parts = [];
  const controls = document.querySelectorAll("[aria-controls]:not([aria-controls=''])");
  const controlled = new Set([...controls].map((control) => control.getAttribute("aria-controls")));
  watch.frames = [];

  const escape = (text) => text.replace(/[&<"]/g, (character) => ESCAPES[character]);

  // An editor draws only the lines in view, so its text comes from its model.
  function editorText(element) {
    const has = (name) => element.classList.contains(name);
    let text;
    if (has("monaco-editor") && element.dataset.uri) {
      const models = window.monaco?.editor?.getModels() ?? [];
      text = models.find((model) => String(model.uri) === element.dataset.uri)?.getValue();
    } else if (has("cm-editor")) {
      const content = element.querySelector(".cm-content");
      text = (content?.cmTile?.root ?? content?.cmView)?.view?.state.doc.toString();
    } else if (has("CodeMirror")) {
      text = element.CodeMirror?.getValue();
    } else if (has("ace_editor")) {
      text = element.env?.editor?.getValue();
    } else {
      return undefined;
    }
    if (text === undefined) watch.gaps.add("editor");
    return text;
  }

  // Other hidden text is a stand-by, such as an error message, and not true of the page.
  function canOpen(element) {
    const near = [element, element.parentElement, element.parentElement?.parentElement];
    const names = near.flatMap((e) => [e?.getAttribute("class"), e?.getAttribute("role")]);
    const before = element.previousElementSibling;
    return (
      OPENS.test(names.join(" ").replace(/([a-z])([A-Z])/g, "$1 $2")) ||
      before?.matches("button, [aria-expanded]") ||
      controlled.has(element.id)
    );
  }

  function drawnChildren(element) {
    const assigned = element.localName === "slot" ? element.assignedNodes?.() : null;
    if (assigned?.length) return assigned;
    return (watch.roots.get(element) ?? element.shadowRoot ?? element).childNodes;
  }

  function attributes(element, hidden) {
    let written = hidden ? " hidden" : "";
    for (const { name, value } of element.attributes) {
      if (name === "hidden" || value.startsWith("data:")) continue;
      // An inner frame's links must not resolve against the page around it.
      const isLink = !isTop && (name === "href" || name === "src");
      const target = isLink && typeof element[name] === "string" ? element[name] : value;
      written += ` ${name}="${escape(target)}"`;
    }
    return written;
  }

  function writeFrame(element) {
    const { width, height } = element.getBoundingClientRect();
    if (width >= MIN_FRAME_WIDTH && height >= MIN_FRAME_HEIGHT) {
      watch.frames.push(element);
      parts.push(`<div>${mark}</div>`);
    }
  }

  function writeElement(element, inHidden) {
    let tag = element.localName;
    if (SKIPPED.has(tag)) return;
    if (tag === "iframe" || tag === "frame") return writeFrame(element);
    if (tag === "script") {
      if (!element.type?.startsWith?.("math/tex")) return;
      const formula = element.text.replaceAll("</", "< /");
      return parts.push(`<script${attributes(element, false)}>${formula}</script>`);
    }
    const { display, visibility } = getComputedStyle(element);
    const isUnseen = display === "none" || visibility === "hidden";
    const hidden = isUnseen && !inHidden && element instanceof HTMLElement; // not a formula's source
    if (hidden && tag !== "body" && !canOpen(element)) return;
    const code = editorText(element);
    if (code !== undefined) return parts.push(`<pre><code>${escape(code)}</code></pre>`);

    // The reader knows the layout of HTML's own elements alone.
    const isCustomBlock = tag.includes("-") && /^(block|flex|grid)$/.test(display);
    const isInnerBody = tag === "body" && !isTop;
    if (isCustomBlock || isInnerBody || tag === "frameset") tag = "div";

    parts.push(`<${tag}${attributes(element, hidden)}>`);
    if (EMPTY.has(tag)) return;
    if (tag === "textarea") parts.push(escape(element.value));
    else for (const child of drawnChildren(element)) write(child, inHidden || hidden);
    parts.push(`</${tag}>`);
  }

  function write(node, inHidden) {
    if (node.nodeType === Node.ELEMENT_NODE) writeElement(node, inHidden);
    else if (node.nodeType === Node.TEXT_NODE) parts.push(escape(node.data));
  }

  for (const grid of document.querySelectorAll("[aria-rowcount]")) {
    if (grid.querySelectorAll("tr, [role=row]").length < grid.ariaRowCount) watch.gaps.add("rows");
  }
  if (isTop) {
    parts.push(`<!doctype html><html${attributes(document.documentElement, false)}><head>`);
    parts.push(`<title>${escape(document.title)}</title><base href="${escape(document.baseURI)}">`);
    for (const meta of document.querySelectorAll("meta[name], meta[property]")) {
      parts.push(`<meta${attributes(meta, false)}>`);
    }
    parts.push("<script></script></head>"); // so that a page that has stayed empty counts as a shell
  }
  if (document.body && location.protocol !== "chrome-error:") write(document.body, false);
  return watch.stringify([parts.join(""), [...watch.gaps]]);
}
