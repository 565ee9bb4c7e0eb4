// The backend that a team already has. It knows nothing of Toolyard or of Claude, and keeps its records in memory.
import { type FastifyRequest, fastify } from "fastify";
import { type Notification, type Records, type Refund, sampleRecords } from "./records.ts";

interface ShopOptions {
  /** Any free loopback port by default. */
  port?: number;
  /** Runs when the money has moved and the caller has not yet been told, which is the worst moment for a crash. */
  onPaid?: (refund: Refund) => Promise<void>;
}

export interface Shop {
  url: string;
  recordsOf(tenant: string): Records;
  close(): Promise<void>;
}

type ById = { Params: { id: string } };

const text = { type: "string", minLength: 1 };
const cents = { type: "integer", minimum: 1 };
const fields = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });

export async function startShop({ port = 0, onPaid }: ShopOptions = {}): Promise<Shop> {
  const tenants = new Map<string, Records>();
  const recordsOf = (tenant: string): Records => {
    if (!tenants.has(tenant)) tenants.set(tenant, sampleRecords());
    return tenants.get(tenant) as Records;
  };
  const records = ({ headers }: FastifyRequest): Records => {
    if (!headers["shop-tenant"]) throw refusal(400, "The Shop-Tenant header is required.");
    return recordsOf(decodeURIComponent(String(headers["shop-tenant"])));
  };

  const server = fastify({ forceCloseConnections: true });
  server.get<ById>("/orders/:id", async (request) => find(records(request).orders, request.params.id));
  server.get<ById>("/returns/:id", async (request) => find(records(request).returns, request.params.id));

  server.get<{ Querystring: { operation_key?: string } }>("/refunds", async (request) => {
    const key = request.query.operation_key;
    return records(request).refunds.filter((refund) => key === undefined || refund.operation_key === key);
  });

  // Like many payment systems, this pays as often as it is asked. The key is recorded, and never checked.
  server.post<{ Body: Omit<Refund, "id"> }>(
    "/refunds",
    { schema: { body: fields({ return_id: text, amount_cents: cents, operation_key: text }) } },
    async (request) => {
      const { returns, refunds } = records(request);
      const { return_id, amount_cents, operation_key } = request.body;
      const returned = find(returns, return_id);
      const refund = { id: `RF-${refunds.length + 1}`, return_id, amount_cents, operation_key };
      refunds.push(refund);
      returned.refunded_cents += amount_cents;
      returned.revision += 1;
      await onPaid?.(refund);
      return refund;
    },
  );

  // This does honour the key: a repeat gets the first notification back.
  server.post<{ Body: Omit<Notification, "id"> }>(
    "/notifications",
    { schema: { body: fields({ order_id: text, message: text, operation_key: text }) } },
    async (request) => {
      const { orders, notifications } = records(request);
      const { order_id, message, operation_key } = request.body;
      find(orders, order_id);
      const earlier = notifications.find((sent) => sent.operation_key === operation_key);
      if (earlier) return earlier;
      const notification = { id: `N-${notifications.length + 1}`, order_id, message, operation_key };
      notifications.push(notification);
      return notification;
    },
  );

  const url = await server.listen({ host: "127.0.0.1", port });
  return { url, recordsOf, close: () => server.close() };
}

function find<T extends { id: string }>(list: T[], id: string): T {
  const found = list.find((each) => each.id === id);
  if (!found) throw refusal(404, `There is no ${id}.`);
  return found;
}

function refusal(statusCode: number, message: string): Error {
  return Object.assign(new Error(message), { statusCode });
}
