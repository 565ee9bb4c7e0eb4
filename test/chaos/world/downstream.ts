// The system that the tools act on, as a process of its own. It applies every write that it is sent,
// however often, unless the tool is the idempotent one. Its only defence is each request's deadline.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Request, Visit } from "../history.ts";
import { type Mood, settleMs, timeoutMs, tools } from "../terms.ts";
import type { Reply } from "./http.ts";

const visits: Visit[] = [];
const firstEffects = new Map<string | undefined, Visit>();
const accounts = new Map<string, Set<Visit>>();
/** The writes that their executors will be waiting for, for some time yet. */
const lingering = new Set<Visit>();
let receipts = 0;

const bare = (status: number): Reply => ({ status, body: {} });
const proof = ({ input, effect }: Visit): Reply => ({
  status: 200,
  body: { amount: input.amount, receipt: effect?.receipt },
});

function apply(visit: Visit, deadline = visit.deadline): Reply {
  const at = Date.now();
  if (at >= deadline) return bare(503);
  const { effect, idempotent } = tools[visit.tool];
  if (effect === "read") return proof(visit);
  const first = firstEffects.get(visit.operationId);
  if (first && idempotent) return proof(first);
  visit.effect = { receipt: ++receipts, at };
  if (!first) firstEffects.set(visit.operationId, visit);
  return proof(visit);
}

function failAfter(visit: Visit): Reply {
  apply(visit);
  return bare(500);
}

const behaviours: Record<Mood, (visit: Visit) => Reply | Promise<Reply>> = {
  // Even this takes a moment, or two holders of one account could never meet.
  quick: (visit) => sleep(2).then(() => apply(visit)),
  slow: (visit) => sleep(20 + (visit.input.amount % 280)).then(() => apply(visit)),
  overdue: (visit) => sleep(timeoutMs + settleMs * 0.7).then(() => apply(visit)),
  hangs: () => sleep(2 * (timeoutMs + settleMs), bare(500)),
  busy: () => bare(503),
  rejects: () => bare(422),
  fails_before: () => bare(500),
  fails_after: failAfter,
  goes_dark: failAfter,
  lands_late: (visit) => {
    // The attempt ends with this answer, and `settleMs` is the tool's promise of how much later an effect can come.
    setTimeout(apply, settleMs * 0.7, visit, Math.min(visit.deadline, Date.now() + settleMs));
    return bare(500);
  },
};

async function act(request: Request): Promise<Reply> {
  const visit: Visit = { ...request, arrivedAt: Date.now() };
  visits.push(visit);
  if (visit.arrivedAt >= visit.deadline) return bare(503);

  const { tenant, tool, input, attempt } = visit;
  const mood = attempt === 1 || input.mood === "rejects" ? input.mood : "quick";
  const behave = behaviours[mood];
  if (tools[tool].effect === "write" && (mood === "overdue" || mood === "hangs")) {
    lingering.add(visit);
    setTimeout(() => lingering.delete(visit), timeoutMs / 2);
  }
  const { limit } = tools[tool];
  if (!limit) return behave(visit);

  const account = `${tenant}/${limit}/${input.account}`;
  const holders = accounts.get(account) ?? new Set();
  accounts.set(account, holders.add(visit));
  visit.holders = [...holders].filter(({ deadline }) => deadline > visit.arrivedAt).length;
  const reply = await behave(visit);
  holders.delete(visit);
  return reply;
}

async function route(path: string | undefined, request: Request): Promise<Reply> {
  if (path === "/act") return act(request);
  if (path === "/lingering") return { status: 200, body: [...lingering].map(({ pid }) => pid) };
  if (path === "/visits") return { status: 200, body: visits };
  const first = firstEffects.get(request.operationId);
  return first ? proof(first) : bare(404);
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  json(request)
    .then((body) => route(request.url, body as Request))
    .then(
      ({ status, body }) => response.writeHead(status).end(JSON.stringify(body)),
      // Its sender was killed halfway through the request.
      () => response.destroy(),
    );
});
server.listen(0, "127.0.0.1", 4096, () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
