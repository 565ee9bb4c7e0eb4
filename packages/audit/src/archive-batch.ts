import { setImmediate } from "node:timers/promises";
import { type AuditStream, type ChainHead, tenantKeyOf } from "@toolyard/store";
import { emptyChain, type Keyring } from "./keyring.ts";
import type { Trail } from "./open.ts";
import { type AuditRecord, parseRecord } from "./record.ts";

/** Chaining blocks the process, which also answers turns, so it pauses every few milliseconds. */
const linksAtOnce = 2000;

/**
 * Moves the stream's oldest entries to the archive, and returns how many records that was. They leave
 * Redis only once the archive has them. A crash between the two leaves a tail that the next batch adopts.
 */
export async function archiveBatch(stream: AuditStream, trail: Trail, entries: number): Promise<number> {
  const [keyring, position] = await Promise.all([trail.keyring(), stream.position()]);
  if (!trail.archive.isPosition(position)) {
    throw new Error("Earlier records are in another kind of archive. `toolyard audit move` brings them to this one.");
  }
  const tail = await trail.archive.tail(stream, position);
  const adopted = tail.lines.map((line) => ({ line, record: parseRecord(line) ?? damagedTail() }));
  const pending = await stream.oldest(entries, adopted.at(-1)?.record.id);
  if (pending.length === 0) return 0;

  const tenantKeys = [
    ...adopted.map(({ record }) => tenantKeyOf(record.tenant)),
    ...pending.map((one) => one.tenantKey),
  ];
  const heads = await stream.heads([...new Set(tenantKeys)]);
  // Another archiver has moved on meanwhile, so what was read does not belong together.
  if ((await stream.position()) !== position) return 0;

  for (const { line, record } of adopted) adopt(line, record, heads, keyring);
  const adoptedIds = new Set(adopted.map(({ record }) => record.id));
  const lines: string[] = [];
  for (const record of pending.filter(({ id }) => !adoptedIds.has(id))) {
    const linked = keyring.link(record, heads.get(record.tenantKey) ?? emptyChain);
    heads.set(record.tenantKey, linked);
    if (lines.push(linked.line) % linksAtOnce === 0) await setImmediate();
  }

  if (!(await stream.claimSigning(keyring.keyId))) return 0;
  const next = await trail.archive.append(stream, tail.position, lines);
  await stream.release(pending, { from: position, to: next, heads });
  return pending.length;
}

/** A line that somebody else put there must not stand in for the record that Redis holds. */
function adopt(line: string, record: AuditRecord, heads: Map<string, ChainHead>, keyring: Keyring): void {
  const tenantKey = tenantKeyOf(record.tenant);
  if (!keyring.follows(line, record, heads.get(tenantKey) ?? emptyChain)) damagedTail();
  heads.set(tenantKey, { seq: record.seq as number, mac: record.mac as string });
}

function damagedTail(): never {
  throw new Error("The archive ends in a record that does not verify. `toolyard audit verify` names it.");
}
