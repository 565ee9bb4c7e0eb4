import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { listOf } from "../src/encoding.ts";
import type { Batch, Edit, Json } from "./bench.ts";
import { actions, histories, play, scenes, seed } from "./histories.ts";
import type { Scene } from "./requests.ts";
import { sharedBench } from "./shared-bench.ts";
import type { Action } from "./world.ts";

const bench = await sharedBench();
const disbandAtOnce: Edit = ["  Gates.propose(turn)\n", "  Cohorts.disband(turn)\n  Gates.propose(turn)\n"];

async function batchesOf(scene: Scene, history: Action[], edits: Edit[]): Promise<Batch[]> {
  await bench.load(edits);
  const send = vi.spyOn(bench, "send").mockClear();
  await play(bench, scene, history);
  return send.mock.settledResults.map(({ value }) => value);
}

/** This leaves out how records are stored, and the order of the calls within one step. */
function whatHappened({ exchanges, audit }: Batch): object {
  const sorted = (list: object[]) => list.map((each) => JSON.stringify(Object.entries(each).sort())).sort();
  const outcomes = exchanges
    .filter(({ command }) => command)
    .map(({ command, answer, moves }) => ({
      answer: command === "take" ? listOf<Json>(answer.items).map(({ ref }) => ref) : answer,
      moves: sorted(moves.map(({ ref, from, to }) => ({ ref, from, to }))),
    }));
  return { outcomes, audit: sorted(audit) };
}

test("a cohort changes nothing that happens to its calls", { timeout: 60_000 + histories * 2000 }, async () => {
  const reached = new Set<string>();
  for (const [usual, history] of fc.sample(fc.tuple(scenes, actions), { seed, numRuns: Math.ceil(histories / 2) })) {
    const scene = { ...usual, plainOdds: 2 };
    const together = await batchesOf(scene, history, []);
    const apart = await batchesOf(scene, history, [disbandAtOnce]);

    expect(together.map(whatHappened)).toEqual(apart.map(whatHappened));
    const moves = together.flatMap(({ exchanges }) => exchanges).flatMap(({ moves }) => moves);
    for (const { to, isOfCohort } of moves) if (isOfCohort) reached.add(to);
  }
  expect(reached).toEqual(new Set(["validated", "ready", "running"]));
});
