import type { Command } from "commander";
import { roleOption } from "../options.ts";
import { actorOption, collectionCommand, idArgument } from "../remote/collection.ts";
import { ask } from "../remote/gateway.ts";
import { print } from "../remote/print.ts";

interface DecisionFlags {
  actor: string;
  role?: string[];
  digest?: string;
  reason?: string;
}

const statuses = ["pending", "approved", "rejected", "expired", "canceled"] as const;

export const approvalsCommand = collectionCommand("approvals", statuses, (client) => client.approvals).description(
  "list and decide approvals",
);

for (const decision of ["approve", "reject"] as const) {
  approvalsCommand
    .command(decision)
    .description(`${decision} one call`)
    .addArgument(idArgument)
    .addOption(actorOption)
    .addOption(roleOption)
    .option("--digest <digest>", "decide only if the approval has this digest")
    .option("--reason <text>", "why; the model reads the reason for a rejection")
    .action(async (id: string, { actor, role: roles = [], digest, reason }: DecisionFlags, command: Command) => {
      const decided = await ask(command, async ({ approvals }) => {
        // What an approval covers never changes, so its id names the action as exactly as its digest does.
        digest ??= (await approvals.get(id)).digest;
        return approvals.decide(id, { actor: { id: actor, roles }, decision, digest, reason });
      });
      print(command, decided);
    });
}
