import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnTethered, type TetheredProcess } from "@toolyard/local-redis";
import { cliPath } from "../manifest.ts";
import type { ServiceName } from "../services.ts";
import { type LogLine, parseLogLine } from "./logs.ts";

export interface ProcessOptions {
  services: readonly ServiceName[];
  app: string;
  port: number;
  pools: readonly string[];
  env: NodeJS.ProcessEnv;
  discardsInfoLogs?: boolean;
  onLog(line: LogLine): void;
  /** Called when a process that had been listening ends. */
  onExit(process: ServiceProcess): void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

const readyPollMs = 50;
const keptComplaints = 20;

/** One `toolyard serve`, through all its restarts. */
export class ServiceProcess {
  readonly name: string;
  /** Set for a gateway, which keeps its port when it restarts. */
  url: string | undefined;
  /** Changes at each restart. */
  opsUrl = "";
  /** Of the latest start. */
  exited: Promise<Exit> = Promise.resolve({ code: null, signal: null });
  readonly #options: ProcessOptions;
  #child: TetheredProcess | undefined;
  #retired = false;
  /** What the latest start wrote to standard error last. */
  #complaints: string[] = [];

  constructor(options: ProcessOptions) {
    this.#options = options;
    this.name = options.services.join(",");
  }

  get services(): readonly ServiceName[] {
    return this.#options.services;
  }

  get pid(): number {
    return this.#child?.pid as number;
  }

  get isRunning(): boolean {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** Waits for the exit, unless the signal only pauses or resumes the process. */
  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    this.#child?.kill(signal);
    if (signal !== "SIGSTOP" && signal !== "SIGCONT") await this.exited;
  }

  /** Kills the process if it is running, starts it again with these changes, and waits until it is ready. */
  async restart(changes: { app?: string; env?: NodeJS.ProcessEnv } = {}): Promise<void> {
    await this.kill();
    this.#options.app = changes.app ?? this.#options.app;
    this.#options.env = { ...this.#options.env, ...changes.env };
    await this.start();
    await this.ready();
  }

  /** Drains the process, for good. */
  async stop(): Promise<void> {
    this.#retired = true;
    this.#child?.kill("SIGCONT");
    await this.kill("SIGTERM");
  }

  /** Resolves once the process listens, which needs no Redis. If it exits first, the error is what it said. */
  async start(): Promise<void> {
    if (this.#retired) throw new Error(`The ${this.name} process was stopped for good.`);
    if (this.isRunning) throw new Error(`The ${this.name} process is already running.`);
    const { services, app, port, pools, env, discardsInfoLogs, onLog, onExit } = this.#options;
    const flags = [`--app=${app}`, `--port=${this.url ? new URL(this.url).port : port}`, "--ops-port=0"];
    const serve = ["serve", ...services, ...flags, ...pools.map((pool) => `--pool=${pool}`)];
    const child = spawnTethered([process.execPath, cliPath, ...serve], { env });
    const source = { service: this.name, pid: child.pid as number };
    this.#child = child;
    this.exited = once(child, "close").then(([code, signal]) => ({ code, signal }));

    // Errors are held back at first, so that a fault which stops all six processes is told once.
    let listening = false;
    this.#complaints = [];
    createInterface({ input: child.stderr }).on("line", (msg) => {
      this.#complaints = [...this.#complaints.slice(listening ? -keptComplaints : 0), msg];
      if (listening) onLog({ ...source, msg });
    });

    await new Promise<void>((resolve, reject) => {
      createInterface({ input: child.stdout }).on("line", (text) => {
        if (listening && discardsInfoLogs && text.startsWith('{"level":"info"')) return;
        const line = parseLogLine(text, source);
        if (!listening && line.msg === "Listening" && typeof line.opsUrl === "string") {
          listening = true;
          this.url = line.url as string | undefined;
          this.opsUrl = line.opsUrl;
          for (const msg of this.#complaints.splice(0)) onLog({ ...source, msg });
          resolve();
        }
        onLog(line);
      });
      this.exited.then((exit) => {
        if (!listening) reject(this.#failure(exit));
        else if (!this.#retired) onExit(this);
      }, reject);
    });
  }

  /** Waits for as long as the process runs, since it may be Redis that is missing. */
  async ready(): Promise<void> {
    while (this.isRunning) {
      const answer = await fetch(`${this.opsUrl}/readyz`, { method: "HEAD" }).catch(() => undefined);
      if (answer?.ok) return;
      await sleep(readyPollMs);
    }
    throw this.#failure(await this.exited);
  }

  #failure({ code, signal }: Exit): Error {
    return new Error(this.#complaints.join("\n") || `The ${this.name} process ended with ${signal ?? code}.`);
  }
}
