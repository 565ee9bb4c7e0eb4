import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceContext } from "@toolyard/runtime";
import { type StoreState, storeGauges } from "./store-gauges.ts";

/** Well within a scrape's time, so that the process's own metrics arrive while Redis is silent. */
const patienceMs = 2000;
const nothing: StoreState = { partitions: [], tenants: [] };

async function silence(): Promise<never> {
  await sleep(patienceMs, undefined, { ref: false });
  throw new Error(`Redis did not answer within ${patienceMs} ms.`);
}

/** Has one aggregator of the fleet read the store's state at each scrape. What cannot be read is absent, never stale. */
export function reportStore(context: ServiceContext): { stop(): Promise<void> } {
  const { store, metrics, log } = context;
  const reporter = store.standAsReporter();
  const show = storeGauges(context);
  let isStopped = false;

  const read = async (): Promise<StoreState> => {
    if (isStopped || !store.isReady() || !(await reporter.isChosen())) return nothing;
    const partitions = await store.statistics.ofPartitions();
    // Work that is stuck never reaches the aggregator, so nothing else would give its tenant a label.
    for (const tenant of partitions.flatMap(({ neglectedTenants }) => neglectedTenants)) {
      metrics.tenants.note(tenant, { isTrouble: true });
    }
    const tenants = metrics.tenants.leaders().map(async (tenant) => {
      const statistics = await store.statistics.ofTenant(tenant);
      return statistics ? [{ tenant, ...statistics }] : [];
    });
    return { partitions, tenants: (await Promise.all(tenants)).flat() };
  };

  metrics.beforeScrape(async () => {
    try {
      show(await Promise.race([read(), silence()]));
    } catch (err) {
      log.warn({ err }, "The store's state could not be read for the metrics");
      show(nothing);
    }
  });

  return {
    stop() {
      isStopped = true;
      return reporter.stop();
    },
  };
}
