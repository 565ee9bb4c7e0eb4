import type { EntityUidJson, PolicyJson } from "@cedar-policy/cedar-wasm/nodejs";
import { type Effect, isObject, isStandardSchema, type JsonSchema, type Tool } from "@toolyard/core";
import { enforcedSchema, parsedSchema, suggestion } from "@toolyard/gates";
import { type Field, type Shape, shapeOf } from "./shape.ts";

export type Variable = "principal" | "resource" | "context";

/** A tool as Cedar knows it. */
export interface Action {
  name: string;
  group: string;
  /** The entity type of its targets. Each tool has its own, since each has its own attributes. */
  targetType: string;
  shapes: Record<Variable, Shape>;
}

interface Declarations {
  tools: readonly Tool[];
  actor?: JsonSchema;
  targets?: Readonly<Record<string, JsonSchema>>;
}

/** No tool's name has a space, so none can be mistaken for a group. */
export const groups: Record<Effect, string> = { read: "all reads", write: "all writes" };

const text = (required: boolean): Field => ({ required, shape: () => ({ kind: "String" }) });
const roles: Field = { required: true, shape: () => ({ kind: "Set", element: () => ({ kind: "String" }) }) };
const record = (...fields: [string, Field][]): Shape => ({ kind: "Record", fields: new Map(fields) });

export function declareActions({ tools, actor, targets = {} }: Declarations, faults: string[]): Action[] {
  function fieldsOf(schema: Tool["input"] | undefined, subject: string): [string, Field][] {
    if (schema === undefined) return [];
    try {
      // A policy sees the input after its transforms.
      const seen = isStandardSchema(schema) ? parsedSchema(schema) : schema;
      const shape = isObject(seen) ? shapeOf(enforcedSchema(seen)) : undefined;
      if (shape?.kind === "Record") return [...shape.fields];
      faults.push(`${subject} must be the schema of an object, such as Type.Object({ … })`);
    } catch (error) {
      faults.push(`${subject} ${(error as Error).message}`);
    }
    return [];
  }

  function entity(schema: JsonSchema | undefined, subject: string, builtIn: Record<string, Field>): Shape {
    const fields = fieldsOf(schema, subject);
    for (const [name] of fields) {
      if (Object.hasOwn(builtIn, name)) faults.push(`${subject} cannot declare "${name}", which Toolyard fills in`);
    }
    return record(...fields, ...Object.entries(builtIn));
  }

  const names = tools.map(({ name }) => name);
  for (const name of Object.keys(targets)) {
    const tool = tools.find((one) => one.name === name);
    if (!tool) faults.push(`targets.${name} names no tool${suggestion(name, names)}`);
    else if (!tool.resolve) faults.push(`targets.${name} is declared, but that tool has no resolve to give it`);
  }

  const principal = entity(actor, "actor", { id: text(true), roles });
  const takenTypes = new Set<string>();
  return tools.map(({ name, effect, input, resolve }) => {
    let targetType = `Target_${String(name).replace(/\W/g, "_")}`;
    while (takenTypes.has(targetType)) targetType += "_";
    takenTypes.add(targetType);
    if (!Object.hasOwn(groups, effect)) faults.push(`tool "${name}": effect must be "read" or "write"`);
    const inputShape = record(...fieldsOf(input, `tool "${name}": input`));
    const inputField: Field = { required: true, shape: () => inputShape };
    const declared = Object.hasOwn(targets, name) ? targets[name] : undefined;
    const shapes = {
      principal,
      resource: entity(declared, `targets.${name}`, resolve ? { id: text(true) } : {}),
      context: record(["tenant", text(true)], ["agent", text(false)], ["input", inputField]),
    };
    return { name, group: groups[effect], targetType, shapes };
  });
}

/** Whether the policy's scope lets it apply to this action. */
export function covers({ action: scope }: PolicyJson, { name, group }: Action): boolean {
  if (scope.op === "All") return true;
  const named = "entities" in scope ? scope.entities : [(scope as { entity: EntityUidJson }).entity];
  const ids = named.map((uid) => ("__entity" in uid ? uid.__entity.id : uid.id));
  return ids.includes(name) || (scope.op === "in" && ids.includes(group));
}
