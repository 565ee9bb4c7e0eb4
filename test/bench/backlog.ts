import { setTimeout as sleep } from "node:timers/promises";
import { defaultBudget } from "@toolyard/core";
import type { Toolyard } from "./contenders/toolyard.ts";
import { visit } from "./load.ts";
import { type Call, checkResults, newCalls } from "./work.ts";

/** In a larger turn some calls would wait for the budget, and not for an executor. */
const callsPerTurn = defaultBudget.maxParallelCalls;
const requestsAtOnce = 16;
const pollMs = 50;

interface OpenTurn {
  id: string;
  calls: Call[];
}

/**
 * Keeps so many slow calls queued for each of these tenants while `measure` runs, and then cancels
 * them. It also gives each tenant's calls a second over that time.
 */
export async function besideBacklogs<Value>(
  toolyard: Toolyard,
  { tenants, callsEach }: { tenants: string[]; callsEach: number },
  measure: () => Promise<Value>,
): Promise<[Value, number[]]> {
  const backlogs = tenants.map((tenant) => new Backlog(toolyard.as(() => tenant)));
  await Promise.all(backlogs.map((backlog) => backlog.fill(callsEach)));
  await Promise.all(backlogs.map((backlog) => backlog.catchUp()));

  let isOver = false;
  const timed = async (): Promise<[Value, number[]]> => {
    const [startedAt, before] = [performance.now(), backlogs.map(({ answered }) => answered)];
    const value = await measure();
    const seconds = (performance.now() - startedAt) / 1000;
    return [value, backlogs.map(({ answered }, at) => (answered - (before[at] as number)) / seconds)];
  };
  const [outcome] = await Promise.all([
    timed().finally(() => {
      isOver = true;
    }),
    ...backlogs.map(async (backlog) => {
      while (!isOver) await backlog.replaceOldest();
    }),
  ]);
  await Promise.all(backlogs.map((backlog) => backlog.cancel()));
  return outcome;
}

class Backlog {
  answered = 0;
  readonly #tenant: Toolyard;
  readonly #turns: OpenTurn[] = [];

  constructor(tenant: Toolyard) {
    this.#tenant = tenant;
  }

  /** Returns once the last of them has passed the gates. */
  async fill(calls: number): Promise<void> {
    await visit(Array.from({ length: Math.ceil(calls / callsPerTurn) }), requestsAtOnce, () => this.#add());
    for (const path = `/v1/turns/${this.#turns.at(-1)?.id}`; ; await sleep(pollMs)) {
      const { calls } = await this.#tenant.request("GET", path);
      if (calls.every(({ state }) => state !== "proposed" && state !== "validated")) return;
    }
  }

  /** Collects the turns that were answered while the rest were being sent, which would count toward the rate. */
  async catchUp(): Promise<void> {
    while ((await this.#tenant.request("GET", `/v1/turns/${this.#turns[0]?.id}`)).message) await this.replaceOldest();
  }

  /** A tenant's turns are served in order, so one connection can follow them all. */
  async replaceOldest(): Promise<void> {
    const { id, calls } = this.#turns.shift() as OpenTurn;
    const { message } = await this.#tenant.request("GET", `/v1/turns/${id}?wait=30`);
    checkResults(calls, message?.content ?? []);
    this.answered += calls.length;
    await this.#add();
  }

  async cancel(): Promise<void> {
    const cancel = ({ id }: OpenTurn) => this.#tenant.request("POST", `/v1/turns/${id}/cancel?wait=30`, {});
    await visit(this.#turns, requestsAtOnce, cancel);
  }

  async #add(): Promise<void> {
    const calls = newCalls("slow", callsPerTurn);
    this.#turns.push({ id: (await this.#tenant.open(calls)).id, calls });
  }
}
