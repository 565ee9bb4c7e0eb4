import type { List, ToolyardClient } from "@toolyard/client";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { positiveInteger } from "../options.ts";
import { ask, withGatewayOptions } from "./gateway.ts";
import { fieldLines, print } from "./print.ts";

export const idArgument = new Argument("<id>", "as the list shows it").argParser((text) => {
  if (/^[\w-]+$/.test(text.trim())) return text.trim();
  throw new InvalidArgumentError("An id has only letters and digits.");
});

export const actorOption = new Option("--actor <id>", "who decides, for the audit record").makeOptionMandatory();

export const limitOption = new Option("--limit <number>", "how many at most").argParser(positiveInteger).default(100);

/** For a command that has `limitOption`. It follows the pages until it has that many entries, or all. */
export async function printList(
  command: Command,
  listOf: (client: ToolyardClient) => List<object>,
  ifEmpty: string,
): Promise<void> {
  const { limit, json } = command.optsWithGlobals<{ limit: number; json?: true }>();
  const page = await ask(command, async (client) => {
    const data: object[] = [];
    for (let cursor: string | undefined; ; ) {
      const { data: more, next_cursor } = await listOf(client).page({
        cursor,
        limit: Math.min(limit - data.length, 100),
      });
      data.push(...more);
      if (!next_cursor || data.length >= limit) return { data, next_cursor };
      cursor = next_cursor;
    }
  });
  if (json) return print(command, page);
  console.log(page.data.map(fieldLines).join("\n\n") || ifEmpty);
  if (page.next_cursor) console.error(`There are more than ${limit}. Raise --limit to see them.`);
}

interface Collection<Status> {
  list(query: { status: Status }): List<object>;
  get(id: string): Promise<object>;
}

/** A command with `list`, which is its default, and `show`. The first status is the one that needs a person. */
export function collectionCommand<Status extends string>(
  name: string,
  statuses: readonly [Status, ...Status[]],
  collectionOf: (client: ToolyardClient) => Collection<NoInfer<Status>>,
): Command {
  const parent = withGatewayOptions(new Command(name));

  parent
    .command("list", { isDefault: true })
    .description(`list ${name}, newest first`)
    .addOption(new Option("--status <status>", "which to list").choices(statuses).default(statuses[0]))
    .addOption(limitOption)
    .action(({ status }: { status: Status }, command: Command) =>
      printList(command, (client) => collectionOf(client).list({ status }), `No ${status} ${name}.`),
    );

  parent
    .command("show")
    .description("show one")
    .addArgument(idArgument)
    .action(async (id: string, _flags, command: Command) => {
      print(command, await ask(command, (client) => collectionOf(client).get(id)));
    });

  return parent;
}
