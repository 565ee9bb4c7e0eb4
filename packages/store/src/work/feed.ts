import type { Partition } from "../redis/partition.ts";
import type { JobListener } from "../redis/queues.ts";
import { Heartbeat } from "./heartbeat.ts";

/** A job costs six round trips and a hint none. But only a job can reach another worker, and so spread the work. */
const hintsPerJob = 16;

/** One lane of one partition, as a worker sees it: whether it has work, and the jobs and hints that say so. */
export class Feed {
  readonly lane: string;
  readonly partition: Partition;
  readonly heartbeat: Heartbeat;
  hasWork = false;
  /** The store sends no further wake-up until a take says that this one has arrived. */
  wasWoken = false;
  isTaking = false;
  readonly #jobs: JobListener;
  readonly #onWake: () => void;
  #finishJob: (() => void) | undefined;
  #hintsLeft = 0;

  constructor(lane: string, partition: Partition, leaseMs: number, onWake: () => void) {
    this.lane = lane;
    this.partition = partition;
    this.heartbeat = new Heartbeat(partition, leaseMs);
    this.#onWake = onWake;
    this.#jobs = partition.queues.consume(lane, () => {
      return new Promise((resolve) => {
        this.#finishJob = resolve;
        this.#hintsLeft = hintsPerJob;
        this.#wake();
      });
    });
  }

  /** Whether it asks for its next wake-up as a hint. */
  get listens(): boolean {
    return this.#hintsLeft > 0;
  }

  isConsuming(): boolean {
    return this.#jobs.isConsuming();
  }

  hearHint(): void {
    this.#hintsLeft--;
    this.#wake();
  }

  /** Until this is called the feed gets no further job, which leaves the next one to a worker that has room. */
  finishJob(): void {
    this.#finishJob?.();
    this.#finishJob = undefined;
  }

  /** Hands on a wake-up that this worker will not act on, or that may yet be sent to it. */
  async stopListening(): Promise<void> {
    const closed = this.#jobs.close(!this.partition.queues.isConnected());
    this.finishJob();
    await closed;
    if (!this.wasWoken && !this.listens) return;
    await this.partition.ask({ command: "wake-lane", args: { lane: this.lane } }).catch(() => {});
  }

  #wake(): void {
    this.hasWork = this.wasWoken = true;
    this.#onWake();
  }
}
