import { type Log, newId } from "@toolyard/core";
import type { RedisMode } from "./address.ts";
import type { Connection } from "./connection.ts";
import { isPassing } from "./errors.ts";
import { partitionPrefix, sharedKeys } from "./keys.ts";
import type { Partition } from "./partition.ts";

/** Redis is unfit to use, and trying again will not help. */
export class UnfitError extends Error {}

/** Raised only together with a migration of what earlier versions stored. */
const formatVersion = "1";
/** At `maxmemory` BullMQ can no longer finish a job, so new work stops well before that. */
const memoryWatermark = 0.85;

/** Checks the settings of a partition's primary, and notes how full it is. */
export async function inspectServer(partition: Partition, mode: RedisMode, log: Log): Promise<void> {
  await inspectDatabase(partition.redis);
  const info = await partition.direct(async (redis) => {
    // Only a command with a key is told that its slot has moved, and an idle process sends no other.
    if (mode === "cluster") await redis.exists(partitionPrefix(partition.number));
    return redis.info("server", "memory");
  });
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, "m").exec(info)?.[1];

  const actualMode = field("(?:redis|server)_mode");
  if (mode === "standalone" && (actualMode === "cluster" || actualMode === "sentinel")) {
    throw new UnfitError(`Redis runs in ${actualMode} mode. Begin REDIS_URL with redis+${actualMode}:// to use it.`);
  }
  const policy = field("maxmemory_policy");
  if (policy !== "noeviction") {
    throw new UnfitError(
      `Redis has maxmemory-policy ${policy}. Set it to noeviction: an evicted key could let a write run twice.`,
    );
  }

  const [usedBytes, maxBytes] = [Number(field("used_memory")), Number(field("maxmemory"))];
  partition.memory = { usedBytes, maxBytes };
  const isFull = maxBytes > 0 && usedBytes > maxBytes * memoryWatermark;
  if (isFull !== partition.isMemoryFull) {
    const message = isFull ? "Redis is nearly full, so new work is refused" : "Redis has room for new work again";
    log.warn({ partition: partition.number }, message);
  }
  partition.isMemoryFull = isFull;
}

/** If Redis refuses the database as it connects, ioredis goes on in database 0, which may be another deployment's. */
async function inspectDatabase(redis: Connection): Promise<void> {
  const { db } = redis.options;
  if (!db) return;
  await redis.select(db).catch((error: Error) => {
    throw isPassing(error) ? error : new UnfitError(`Redis refused database ${db} of REDIS_URL: ${error.message}`);
  });
}

/** Checks the format of what is stored, and returns the store's id. An empty Redis is given both. */
export async function inspectFormat(redis: Connection): Promise<string> {
  let settings = await redis.hgetall(sharedKeys.settings);
  if (settings.format === undefined) {
    await redis.hsetnx(sharedKeys.settings, "id", newId());
    await redis.hsetnx(sharedKeys.settings, "format", formatVersion);
    settings = await redis.hgetall(sharedKeys.settings);
  }
  if (settings.format === formatVersion) return settings.id ?? "";
  throw new UnfitError(
    `Redis holds Toolyard's format ${settings.format}, and this version reads format ${formatVersion}.`,
  );
}
