/** How calls and results look in Pi's terminal. */

import { stripVTControlCharacters } from "node:util";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import type { ToolRenderers } from "@earendil-works/pi-coding-agent";
import { Container, Spacer, Text, TruncatedText } from "@earendil-works/pi-tui";

/** One hit or page, as a collapsed result shows it. */
export type Row = { number: number | null; label: string; note: string; failed: boolean };

export const textOf = (content: (TextContent | ImageContent)[]) =>
  content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
const plain = (text: string) => stripVTControlCharacters(text).replace(/(?![\n\t])\p{Cc}/gu, "");
const word = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
const oneLine = (value: unknown) => plain([value].flat().map(word).join(", ")).replace(/\s+/g, " ");

export const renderers = (name: string): ToolRenderers => ({
  renderCall(args, theme) {
    const subjects = name.endsWith("search") ? ["query"] : ["result_numbers", "urls", "url"]; // shown unlabelled
    const given = Object.entries(args ?? {}).filter(([, value]) => value != null && oneLine(value));
    const subject = given.filter(([key]) => subjects.includes(key)).map(([, value]) => oneLine(value));
    const options = given.filter(([key]) => !subjects.includes(key)).map((pair) => pair.map(oneLine).join("="));
    const title = theme.fg("toolTitle", theme.bold(name));
    const accented = subject.length ? [theme.fg("accent", subject.join(", "))] : [];
    return new Text([title, ...accented, theme.fg("toolOutput", options.join(" "))].join(" "), 0, 0);
  },

  renderResult({ content, details }, { expanded, isPartial }, theme, { isError, keyHint }) {
    const view = new Container();
    view.addChild(new Spacer(1));
    if (expanded || !details?.length) {
      const colour = isPartial ? "muted" : isError ? "error" : "toolOutput";
      const lines = plain(textOf(content)).split("\n");
      view.addChild(new Text(lines.map((line) => theme.fg(colour, line)).join("\n"), 0, 0));
      return view;
    }
    for (const { number, label, note, failed } of details as Row[]) {
      const parts = [label && theme.fg("toolOutput", label), note && theme.fg(failed ? "error" : "muted", note)];
      const start = number === null ? "" : theme.fg("accent", `[${number}] `);
      const line = start + parts.filter(Boolean).join(theme.fg("muted", " · "));
      view.addChild(failed ? new Text(line, 0, 0) : new TruncatedText(line));
    }
    const hint = keyHint("app.tools.expand", "to expand");
    view.addChild(new Text(theme.fg("muted", "(") + hint + theme.fg("muted", ")"), 0, 0));
    return view;
  },
});
