/** Runs the Python worker and talks to it. frontends/worker.py describes the messages. */

import { type ChildProcessWithoutNullStreams as Child, spawn } from "node:child_process";
import { environment, own, pythonIn } from "./environment.ts";
import type { Row } from "./render.ts";

const DAMAGED = 3; // the exit status of start.py when a dependency cannot be imported
const CANCEL_MS = 3000; // a worker that takes longer to give up a call is stuck

export interface Reply {
  text: string;
  failed: boolean;
  data?: any;
  rows?: Row[];
  images?: { mimeType: string; data: string }[];
}

/** The side of a call that faces the person. */
export interface Caller {
  signal?: AbortSignal;
  progress(text: string): void;
  ask(question: string, choices: string[], signal: AbortSignal): Promise<string | undefined>;
}

/** The agent session, which outlives any worker. */
export interface Session {
  canAsk: boolean;
  records(): unknown[];
  keep(record: unknown): void;
  userTexts(): string[];
}

class Died extends Error {}

export class Worker {
  private child?: Promise<Child>;
  private readonly calls = new Map<number, (message: any) => void>();
  private readonly waiting = new Set<Caller>();
  private readonly closed = new AbortController();
  private lastId = 0;
  private textsSent = 0;
  private setUpNote = "";
  private health: "good" | "damaged" | "rebuilt" = "good";

  constructor(private readonly session: Session) {}

  warmUp(): void {
    if (!this.child) this.start().then((child) => send(child, { type: "warm_up" }), () => {});
  }

  /** Every request only reads, so one that meets a dying worker is repeated, once. */
  request(request: object, caller: Caller): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const abort = () => reject(new Error("Operation aborted"));
      caller.signal?.addEventListener("abort", abort);
      this.attempt(request, caller)
        .catch((error) => (error instanceof Died ? this.attempt(request, caller) : Promise.reject(error)))
        .then(resolve, reject)
        .finally(() => caller.signal?.removeEventListener("abort", abort));
    });
  }

  close(): void {
    this.closed.abort();
    this.child?.then((child) => child.stdin.end(), () => {});
  }

  private async attempt(request: object, caller: Caller): Promise<Reply> {
    if (caller.signal?.aborted || this.closed.signal.aborted) throw new Error("Operation aborted");
    if (this.setUpNote) caller.progress(this.setUpNote);
    this.waiting.add(caller);
    const child = await this.start().finally(() => this.waiting.delete(caller));
    caller.signal?.throwIfAborted();
    const id = ++this.lastId;
    const over = new AbortController();
    let watchdog: NodeJS.Timeout | undefined;
    const cancel = () => {
      send(child, { type: "cancel", id });
      watchdog = setTimeout(() => child.kill("SIGKILL"), CANCEL_MS).unref();
    };
    caller.signal?.addEventListener("abort", cancel, { signal: over.signal });
    const texts = this.session.userTexts();
    send(child, { ...request, id, user_texts: texts.slice(this.textsSent) });
    this.textsSent = texts.length;
    return new Promise<Reply>((resolve, reject) => {
      this.calls.set(id, (message) => {
        if (message instanceof Error) reject(message);
        else if (message.type === "reply") resolve(message);
        else if (message.type === "progress") caller.progress(message.text);
        else {
          const answer = (choice?: string) => send(child, { type: "answer", id, choice: choice ?? null });
          caller.ask(message.question, message.choices, over.signal).then(answer, () => answer());
        }
      });
    }).finally(() => {
      this.calls.delete(id);
      clearTimeout(watchdog);
      over.abort();
    });
  }

  private start(): Promise<Child> {
    const announce = (text: string) => {
      this.setUpNote = text;
      for (const caller of this.waiting) caller.progress(text);
    };
    this.child ??= environment(this.health === "damaged", announce, this.closed.signal)
      .then((folder) => this.spawn(folder))
      .catch((error) => {
        this.child = undefined;
        throw error;
      })
      .finally(() => (this.setUpNote = ""));
    return this.child;
  }

  private spawn(folder: string): Child {
    this.closed.signal.throwIfAborted();
    if (this.health === "damaged") this.health = "rebuilt";
    const child = spawn(pythonIn(folder), ["-I", own("start.py")], { cwd: folder, windowsHide: true });
    let partial = "";
    let errors = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop()!;
      try {
        for (const line of lines) this.receive(JSON.parse(line));
      } catch (error) {
        // No reply may be shown once a record of its numbers is lost.
        errors += `\n${error}`;
        child.stdout.destroy();
        child.kill("SIGKILL");
      }
    });
    child.stderr.setEncoding("utf8").on("data", (chunk) => (errors = (errors + chunk).slice(-1500)));
    child.stdin.on("error", () => {}); // "close" reports the death
    child.on("error", (error) => (errors += error.message));
    // The worker's own child may hold this pipe open, and so delay "close".
    child.on("exit", () => setTimeout(() => child.stderr.destroy(), 100).unref());
    child.on("close", (status, signal) => {
      this.child = undefined;
      if ((status === DAMAGED || !child.pid) && this.health === "good") this.health = "damaged";
      const cause = `The webtools worker stopped (${signal ?? `status ${status}`}). The next call starts a new one.`;
      for (const call of this.calls.values()) call(new Died(`${cause}\n${errors}`.trim()));
    });
    this.textsSent = 0;
    send(child, { type: "start", records: this.session.records(), can_ask: this.session.canAsk });
    return child;
  }

  private receive(message: any): void {
    if (this.closed.signal.aborted) return;
    if (message.type === "record") this.session.keep(message.record);
    else this.calls.get(message.id)?.(message);
  }
}

function send(child: Child, message: object): void {
  child.stdin.write(`${JSON.stringify(message)}\n`);
}
