import { tenantKeyOf } from "../redis/keys.ts";
import type { Partition } from "../redis/partition.ts";
import type { Partitions } from "../redis/partitions.ts";

/** An age is 0 if nothing waits. */
export interface PartitionStatistics {
  partition: number;
  /** `frontAgeMs` is the longest wait among the next 100 items. A lane appears once it has been used. */
  lanes: Record<string, { depth: number; frontAgeMs: number }>;
  counters: {
    parkedCalls?: number;
    pendingApprovals?: number;
    uncertainOperations?: number;
    unarchivedRecords?: number;
    /** When a write last succeeded after it had been declared not applied. */
    contradictedAt?: number;
  };
  approvalAgeMs: number;
  uncertainAgeMs: number;
  auditAgeMs: number;
  memory: Partition["memory"];
  /** Some of the tenants that have an uncertain operation, or work that has waited long. */
  neglectedTenants: string[];
}

export interface TenantStatistics {
  backlog: number;
  spentUsd: number;
  capUsd?: number;
  pendingApprovals: number;
  uncertainOperations: number;
}

type Stored = Omit<PartitionStatistics, "partition" | "memory" | "neglectedTenants"> & {
  neglected: Record<string, string>;
};

export class Statistics {
  readonly #partitions: Partitions;

  constructor(partitions: Partitions) {
    this.#partitions = partitions;
  }

  /** One that is away is left out, so that its outage does not blind the alerts and autoscaling of the others. */
  ofPartitions(): Promise<PartitionStatistics[]> {
    const connected = this.#partitions.all.filter((partition) => partition.isConnected());
    return Promise.all(
      connected.map(async (partition) => {
        const { neglected, ...stored } = await partition.ask<Stored>({ query: "statistics", args: {} });
        const neglectedTenants = Object.values(neglected).map((about): string => JSON.parse(`{${about}}`).tenant);
        return { ...stored, partition: partition.number, memory: partition.memory, neglectedTenants };
      }),
    );
  }

  /** Undefined while its partition is away. */
  async ofTenant(tenant: string): Promise<TenantStatistics | undefined> {
    const tenantKey = tenantKeyOf(tenant);
    const home = await this.#partitions.of(tenantKey);
    return home.isConnected() ? home.ask({ query: "tenant-statistics", args: { tenant: tenantKey } }) : undefined;
  }
}
