import type { PartitionView, Store } from "@toolyard/store";
import { Command } from "commander";
import { positiveInteger } from "../options.ts";
import { visible } from "../visible.ts";

const columns = ["partition", "tenants", "slot", "primary"] as const;

const listCommand = new Command("list")
  .description("show each partition's tenants, and where it lives")
  .option("--json", "print them as JSON")
  .action(({ json }: { json?: true }) => listAfter(async () => {}, json));

const addCommand = new Command("add")
  .description("add partitions for new tenants, which cannot be undone")
  .argument("[count]", "how many", positiveInteger, 1)
  .option("--json", "print all partitions as JSON")
  .action((count: number, { json }: { json?: true }) => listAfter((store) => store.partitions.add(count), json));

export const partitionsCommand = new Command("partitions")
  .description("list and add the partitions of the Redis in REDIS_URL")
  .addCommand(listCommand)
  .addCommand(addCommand);

async function listAfter(change: (store: Store) => Promise<void>, json = false): Promise<void> {
  const { connectStore, createLog, readConfig } = await import("@toolyard/runtime");
  const config = readConfig(process.env);
  const store = await connectStore(config, createLog({ ...config, logLevel: "warn" }, process.stderr));
  try {
    await change(store);
    const partitions = await store.partitions.list();
    const lines = json ? [JSON.stringify({ data: partitions, next_cursor: null })] : table(partitions);
    for (const line of lines) console.log(visible(line));
  } finally {
    await store.close();
  }
}

function table(partitions: readonly PartitionView[]): string[] {
  const rows = partitions.map(({ partition, tenants, slot = "-", primary = "unreachable" }) => [
    partition,
    tenants,
    slot,
    primary,
  ]);
  return [columns, ...rows].map((cells) =>
    cells
      .map((cell) => String(cell).padEnd(11))
      .join("")
      .trimEnd(),
  );
}
