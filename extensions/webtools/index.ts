/** webtools for Pi: registers the tools and passes their calls to the Python worker. */

import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { own } from "./environment.ts";
import { type Row, renderers, textOf } from "./render.ts";
import { Worker } from "./worker.ts";

const ENTRY = "webtools";
const OUR_NAMES = /^web(tools)?_(search|extract)$/;
const RAW = "unrepaired_arguments";
// A fork runs in a new instance of this module, so its inheritance waits here.
const shared = globalThis as { webtoolsRecordsAtFork?: unknown[] };

interface Tool {
  name: string;
  description: string;
  parameters: any;
  outputSchema: any;
}

export default function (pi: ExtensionAPI) {
  let worker: Worker | undefined;
  let names: string[] = [];

  pi.on("session_start", (event, ctx) => {
    const source = readFileSync(own("tools.json"), "utf8");
    const tools: Tool[] = JSON.parse(source).tools;
    const others = pi.getAllTools();
    if (others.some((other) => other.description === tools[0].description)) return; // loaded twice

    // Pi copies one branch into a fork, but that branch may show numbers recorded on another.
    if (event.reason === "fork") {
      const [copied, all] = [records(ctx), shared.webtoolsRecordsAtFork ?? []];
      const gap = all.findIndex((record, index) => !isDeepStrictEqual(record, copied[index]));
      if (gap >= 0) for (const record of all.slice(gap)) pi.appendEntry(ENTRY, record);
    }
    worker = new Worker({
      canAsk: ctx.hasUI,
      records: () => records(ctx),
      keep: (record) => pi.appendEntry(ENTRY, record),
      userTexts: () => userTexts(ctx),
    });

    const taken = tools.find((tool) => others.some((other) => other.name === tool.name));
    const renamed = JSON.parse(taken ? source.replace(/\bweb_(search|extract)\b/g, "webtools_$1") : source);
    names = renamed.tools.map((tool: Tool) => tool.name);
    if (taken) tell(ctx, `Another extension has ${taken.name}, so webtools uses ${names.join(" and ")}.`, "warning");
    tools.forEach((tool, index) => registerTool(pi, worker!, tool.name, renamed.tools[index], renamed.guidelines));
    registerCommand(pi, worker);
  });

  // On a reload, Pi draws earlier calls before session_start has registered the tools.
  pi.registerToolRenderer((name, next) => next() ?? (OUR_NAMES.test(name) ? renderers(name) : undefined));
  // Python starts while the model is still writing the call's arguments.
  pi.on("message_update", ({ assistantMessageEvent: event }) => {
    const block = event.type === "toolcall_start" ? event.partial.content[event.contentIndex] : undefined;
    if (block?.type === "toolCall" && names.includes(block.name)) worker?.warmUp();
  });
  pi.on("session_before_fork", (_event, ctx) => void (shared.webtoolsRecordsAtFork = records(ctx)));
  pi.on("session_shutdown", () => worker?.close());
}

function registerTool(pi: ExtensionAPI, worker: Worker, name: string, tool: Tool, guidelines: string[]): void {
  const required: string[] = tool.parameters.required ?? [];
  pi.registerTool<any, Row[]>({
    ...tool,
    label: tool.name,
    promptSnippet: tool.description.split(/[.:] /)[0],
    promptGuidelines: guidelines,
    annotations: { readOnlyHint: true, openWorldHint: true },
    ...renderers(tool.name),

    // Python repairs arguments. Those that Pi would reject or coerce pass it inside a valid call.
    prepareArguments(args: any) {
      try {
        const checked = validateToolArguments(tool, { type: "toolCall", id: "", name, arguments: args });
        if (isDeepStrictEqual(checked, structuredClone(args))) return args;
      } catch {}
      return { ...Object.fromEntries(required.map((key) => [key, ""])), [RAW]: args };
    },

    async execute(_id, args: any, signal, onUpdate, ctx) {
      const reply = await worker.request(
        { type: "call", name, arguments: args[RAW] ?? args },
        {
          signal,
          progress: (text) => onUpdate?.({ content: [{ type: "text", text }], details: [] }),
          ask: (question, choices, over) => ctx.ui.select(question, choices, { signal: over }),
        },
      );
      const pictures = (reply.images ?? []).map((image) => ({ type: "image" as const, ...image }));
      return {
        content: [{ type: "text", text: reply.text }, ...pictures],
        details: reply.rows ?? [],
        structuredContent: reply.data,
        isError: reply.failed,
      };
    },
  });
}

function registerCommand(pi: ExtensionAPI, worker: Worker): void {
  pi.registerCommand("webtools", {
    description: "Show webtools' settings and whether each search provider answers",
    async handler(_args, ctx) {
      const progress = (text?: string) => ctx.ui.setStatus(ENTRY, text);
      const reply = await worker
        .request({ type: "doctor" }, { progress, ask: async () => undefined })
        .catch((error: Error) => ({ text: error.message, failed: true }));
      progress();
      tell(ctx, reply.text, reply.failed ? "warning" : "info");
    },
  });
}

function tell(ctx: ExtensionContext, text: string, level: "info" | "warning"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else console.error(text);
}

/** The worker's records from every branch, so that no branch uses a number again. */
function records(ctx: ExtensionContext): unknown[] {
  const entries = ctx.sessionManager.getEntries();
  return entries.flatMap((entry) => (entry.type === "custom" && entry.customType === ENTRY ? [entry.data] : []));
}

function userTexts(ctx: ExtensionContext): string[] {
  return ctx.sessionManager.getEntries().flatMap((entry) => {
    if (entry.type !== "message" || entry.message.role !== "user") return [];
    const { content } = entry.message;
    return typeof content === "string" ? content : textOf(content);
  });
}
