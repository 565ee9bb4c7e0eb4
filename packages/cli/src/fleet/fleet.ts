import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type ServiceName, serviceNames } from "../services.ts";
import { type LogLine, Logs } from "./logs.ts";
import { ServiceProcess } from "./service-process.ts";

export interface ReplicaOptions {
  app?: string;
  /** Added to this process's environment. `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** All of the app's pools by default. */
  pools?: readonly string[];
}

export interface FleetOptions extends ReplicaOptions {
  app: string;
  redisUrl: string;
  /** Any free port by default. */
  port?: number;
  /** By default `env.TOOLYARD_ADMIN_KEY`, or else a new one. */
  adminKey?: string;
  /** By default `env.TOOLYARD_AUDIT_ARCHIVE`, or else a temporary folder that goes when the fleet stops. */
  auditArchive?: string;
  /** All six by default. */
  services?: readonly ServiceName[];
  /** Runs the services in one process. */
  together?: boolean;
  restartOnExit?: boolean;
  /** `info` lines are still written, but nobody reads them. */
  discardsInfoLogs?: boolean;
  /** Gives up a start that is still waiting. */
  signal?: AbortSignal;
  onLog?: (line: LogLine) => void;
}

export interface Fleet {
  /** The first gateway's. It stays the same when that restarts. */
  readonly url: string;
  readonly adminKey: string;
  readonly auditArchive: string;
  /** Each service's first process. */
  readonly processes: Readonly<Record<ServiceName, ServiceProcess>>;
  /** Every process once, replicas included. */
  readonly all: readonly ServiceProcess[];
  readonly logs: Logs;
  /** Starts another replica, and waits until it is ready. */
  add(service: ServiceName, options?: ReplicaOptions): Promise<ServiceProcess>;
  /** Waits until every running process is ready. */
  ready(): Promise<void>;
  stop(): Promise<void>;
}

const restartDelayMs = 500;
const restartMaxDelayMs = 10_000;

/** Runs Toolyard's services as real processes on loopback. None of them can outlive this one. */
export async function startFleet(options: FleetOptions): Promise<Fleet> {
  const { redisUrl, services = serviceNames, signal } = options;
  const adminKey = options.adminKey ?? options.env?.TOOLYARD_ADMIN_KEY ?? randomBytes(24).toString("hex");
  const keptArchive = options.auditArchive ?? options.env?.TOOLYARD_AUDIT_ARCHIVE;
  const auditArchive = keptArchive ?? mkdtempSync(join(tmpdir(), "toolyard-audit-"));
  const sharedEnv = { REDIS_URL: redisUrl, TOOLYARD_ADMIN_KEY: adminKey, TOOLYARD_AUDIT_ARCHIVE: auditArchive };
  const all: ServiceProcess[] = [];
  const logs = new Logs();
  let stopped = false;

  const onLog = (line: LogLine): void => {
    logs.add(line);
    options.onLog?.(line);
  };

  const revive = async (dead: ServiceProcess): Promise<void> => {
    const warn = (msg: string): void => onLog({ service: dead.name, pid: dead.pid, level: "warn", msg });
    const { code, signal } = await dead.exited;
    warn(`Ended with ${signal ?? code}; starting it again`);
    for (let delayMs = restartDelayMs; ; delayMs = Math.min(2 * delayMs, restartMaxDelayMs)) {
      await sleep(delayMs, undefined, { ref: false });
      if (stopped || dead.isRunning) return;
      await dead.start().catch((error: Error) => error.message.split("\n").forEach(warn));
      if (dead.isRunning) return;
    }
  };

  const create = (names: readonly ServiceName[], port: number, own: ReplicaOptions = {}): ServiceProcess => {
    if (stopped) throw new Error("The fleet has stopped.");
    const created = new ServiceProcess({
      services: names,
      port,
      app: own.app ?? options.app,
      pools: own.pools ?? options.pools ?? ["*"],
      // This process has read any .env file. Reading it again would bring back a variable that was removed.
      env: { ...process.env, TOOLYARD_ENV_FILE: devNull, ...options.env, ...sharedEnv, ...own.env },
      discardsInfoLogs: options.discardsInfoLogs,
      onLog,
      onExit: (dead) => options.restartOnExit && !stopped && revive(dead),
    });
    all.push(created);
    return created;
  };

  const stop = async (): Promise<void> => {
    stopped = true;
    await Promise.all(all.map((each) => each.stop()));
    if (!keptArchive) rmSync(auditArchive, { recursive: true, force: true });
  };

  signal?.throwIfAborted();
  const groups = options.together ? [services] : services.map((name) => [name]);
  const first = groups.map((names) => create(names, options.port ?? 0));
  const started = first.map(async (each) => {
    await each.start();
    await each.ready();
  });
  const aborted = signal ? [once(signal, "abort").then(() => signal.throwIfAborted())] : [];
  await Promise.race([Promise.all(started), ...aborted]).catch(async (error: unknown) => {
    await stop();
    throw error;
  });

  const processes = Object.fromEntries(first.flatMap((each) => each.services.map((name) => [name, each])));
  return {
    url: processes.gateway?.url ?? "",
    adminKey,
    auditArchive,
    processes: processes as Fleet["processes"],
    all,
    logs,
    stop,
    async add(service, replicaOptions) {
      const replica = create([service], 0, replicaOptions);
      await replica.start();
      await replica.ready();
      return replica;
    },
    async ready() {
      await Promise.all(all.filter((each) => each.isRunning).map((each) => each.ready()));
    },
  };
}
