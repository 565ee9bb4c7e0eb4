import type { Verdict } from "@toolyard/core";
import { Hooks, judge, toolChanged, tryShadows } from "@toolyard/gates";
import { type ServiceContext, type StartService, timed, traced } from "@toolyard/runtime";
import type { GateWork, ValidatedCall } from "@toolyard/store";
import { ShadowMetrics } from "./shadow-metrics.ts";

export const start: StartService = async (context) => {
  const metrics = new ShadowMetrics(context.metrics);
  return context.store.consumeValidated(
    traced(
      context.traces,
      "policy",
      timed(context.metrics, "policy", (work) => judgeTurn(context, metrics, work)),
    ),
  );
};

async function judgeTurn(
  context: ServiceContext,
  metrics: ShadowMetrics,
  { turn, calls }: GateWork<ValidatedCall>,
): Promise<Verdict[]> {
  const judged = await Promise.all(
    calls.map(async ({ call, plan, mustConfirm }) => {
      const tool = context.catalog.tools.get(plan.tool);
      const hooks = tool && new Hooks(context, turn, call, tool);
      return hooks && { hooks, plan, verdict: await judge(hooks, plan, mustConfirm) };
    }),
  );
  // Shadows start once the turn's verdicts are fixed, so that none can use up the time of a policy that is enforced.
  return Promise.all(
    judged.map(async (one) => {
      if (!one) return { failure: toolChanged };
      const trials = await tryShadows(one.hooks, one.plan, one.verdict.rulings);
      if (trials.length === 0) return one.verdict;
      for (const trial of trials) metrics.tried(one.plan.tool, trial);
      return { ...one.verdict, shadow: trials.filter(({ differs }) => differs).map(({ finding }) => finding) };
    }),
  );
}
