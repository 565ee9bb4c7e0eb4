import { within } from "@toolyard/gates";
import { differences } from "./differences.ts";
import type { Definition, Definitions } from "./lock-file.ts";
import type { McpServerOptions } from "./options.ts";
import type { Exchange, Session, ToolRequest } from "./session.ts";

export type Outcome = Exchange | { kind: "changed"; fields: string[] };

interface Terms {
  locked: Definition;
  /** How old the listing may be with which `locked` is compared. */
  maxListingAgeMs: number;
  /** For connecting and listing. */
  prepareTimeoutMs: number;
  signal: AbortSignal;
}

interface Lease {
  session: Promise<Session>;
  opened?: Session;
  users: number;
}

/** The SDK is loaded here, so a process that never connects does not pay for it. */
export async function openSession(options: McpServerOptions, tenant: string | undefined): Promise<Session> {
  const { Session } = await import("./session.ts");
  return Session.open(options, tenant);
}

/** The way to one server, for one tenant or for all. It opens a new session whenever the last has failed. */
export class Connection {
  readonly #options: McpServerOptions;
  readonly #tenant: string | undefined;
  readonly #leases = new Set<Lease>();
  #current: Lease | undefined;

  constructor(options: McpServerOptions, tenant: string | undefined) {
    this.#options = options;
    this.#tenant = tenant;
  }

  async call(request: ToolRequest, { locked, maxListingAgeMs, prepareTimeoutMs, signal }: Terms): Promise<Outcome> {
    const lease = this.#take();
    try {
      let listed: Definitions;
      try {
        // If the time runs out the session goes on opening, and the next attempt finds it.
        const listing = lease.session.then((session) => session.definitions(maxListingAgeMs));
        listed = await within(prepareTimeoutMs, listing);
      } catch (cause) {
        return { kind: "not_sent", cause };
      }
      const fields = differences(locked, listed.get(request.name)).map(({ path }) => path);
      if (fields.length > 0) return { kind: "changed", fields };
      return await (await lease.session).call(request, signal);
    } finally {
      lease.users--;
      this.#closeSpent();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#leases].map((lease) => this.#close(lease)));
  }

  #take(): Lease {
    this.#closeSpent();
    if (!this.#current) {
      const lease: Lease = { session: openSession(this.#options, this.#tenant), users: 0 };
      lease.session.then(
        (session) => {
          lease.opened = session;
        },
        () => this.#close(lease),
      );
      this.#leases.add(lease);
      this.#current = lease;
    }
    this.#current.users++;
    return this.#current;
  }

  /** A failed session takes no new call, but closing it under another's write would make that uncertain too. */
  #closeSpent(): void {
    if (this.#current?.opened?.isSound === false) this.#current = undefined;
    for (const lease of this.#leases) {
      if (lease !== this.#current && lease.users === 0) void this.#close(lease);
    }
  }

  /** Never rejects. Whoever asked for a session that did not open has been told. */
  async #close(lease: Lease): Promise<void> {
    this.#leases.delete(lease);
    if (this.#current === lease) this.#current = undefined;
    await Promise.allSettled([lease.session.then((session) => session.close())]);
  }
}
