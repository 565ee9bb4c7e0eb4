import { readdirSync, readFileSync } from "node:fs";
import { successors } from "@toolyard/core";
import { probes } from "./probes.ts";

const folder = new URL("../lua/", import.meta.url);

export function readLua(path: string): string {
  return readFileSync(new URL(path, folder), "utf8");
}

function namesIn(group: string): string[] {
  return readdirSync(new URL(group, folder))
    .sort()
    .map((file) => file.replace(".lua", ""));
}

function tableOf(module: string): string {
  return module.charAt(0).toUpperCase() + module.slice(1);
}

function lifecycleTable(): string {
  const rows = Object.entries(successors).map(
    ([state, next]) => `${state} = { ${next.map((successor) => `${successor} = true`).join(", ")} }`,
  );
  return `local successors = { ${rows.join(", ")} }`;
}

/** A Lua function of `name`, which runs the file of that name. */
function chooser(group: string, wrap: (source: string) => string): string {
  const branches = namesIn(group).map(
    (name) => `if name == '${name}' then\n${wrap(readLua(`${group}/${name}.lua`))}\nend`,
  );
  return `function(name)\n${branches.join("\n")}\nend`;
}

/**
 * Redis scripts cannot import one another, so the files under lua/ are joined into one. A script starts afresh
 * for every batch, and defining all of its functions would cost more than a lone turn's commands. So a file runs
 * only when something in it is first wanted.
 */
export function buildScript(): string {
  const modules = namesIn("modules");
  const script = {
    source: [
      // Work that was accepted must be able to finish when memory is short, since that is what frees it.
      "#!lua flags=allow-oom",
      lifecycleTable(),
      readLua("prelude.lua"),
      ...modules.map((name) => `local ${tableOf(name)} = newModule('${name}')`),
      "local Stages, Commands, Queries",
      `runModule = ${chooser("modules", (source) => `${source}return`)}`,
      `Stages = memo(${chooser("stages", (source) => source)})`,
      `Commands = memo(${chooser("commands", (source) => `return function(args)\n${source}end`)})`,
      `Queries = memo(${chooser("queries", (source) => `return function(args, answer)\n${source}end`)})`,
      readLua("batch.lua"),
    ].join("\n"),
  };
  probes.script.publish(script);
  return script.source;
}
