import type { SchemaJson } from "@cedar-policy/cedar-wasm/nodejs";
import { suggestion } from "@toolyard/gates";
import { type Action, covers, groups, type Variable } from "./actions.ts";
import { withCedar } from "./engine.ts";
import { merged, nothing, type Read, readsOf } from "./reads.ts";
import type { Shape } from "./shape.ts";
import { faultIn, type Statement, textsById } from "./statements.ts";
import { UnreadableError, type View, viewOf } from "./view.ts";

export interface ViewedAction extends Action {
  views: Record<Variable, View>;
}

/** Holds each policy against the tools that it covers, and works out what Cedar must see of each tool's calls. */
export function checkStatements(statements: Statement[], actions: Action[], faults: string[]): ViewedAction[] {
  const sound = new Map<Statement, Read[]>();
  for (const statement of statements) {
    const own = new Set<string>();
    const reads = readsOf(statement.tree, (fault) => own.add(fault));
    const covered = actions.filter((action) => covers(statement.tree, action));
    for (const fault of covered.length > 0 ? readFaults(reads, covered) : []) own.add(fault);
    if (own.size === 0) sound.set(statement, covered.length > 0 ? reads : []);
    faults.push(...[...own].map((fault) => faultIn(statement, fault)));
  }
  const viewed = actions.map((action) => {
    const reads = [...sound].flatMap(([{ tree }, own]) => (covers(tree, action) ? own : []));
    return { ...action, views: viewsOf(action, reads) };
  });
  faults.push(...typeFaults([...sound.keys()], schemaOf(viewed, [...sound.values()].flat())));
  return viewed;
}

function viewsOf({ shapes }: Action, reads: readonly Read[]): ViewedAction["views"] {
  const { members } = merged(reads);
  const view = (variable: Variable): View => viewOf(shapes[variable], members.get(variable) ?? nothing(), [variable]);
  return { principal: view("principal"), resource: view("resource"), context: view("context") };
}

function readFaults(reads: readonly Read[], covered: readonly Action[]): string[] {
  for (const action of covered) {
    try {
      viewsOf(action, reads);
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      return [`for the tool "${action.name}", ${error.message}`];
    }
  }
  return reads.flatMap(({ path }) => undeclared(path, covered) ?? []);
}

/** Cedar's validator accepts any name after `has`, where a misspelling would quietly switch a forbid off. */
function undeclared([variable, ...names]: readonly string[], covered: readonly Action[]): string | undefined {
  let shapes: Shape[] = covered.map(({ shapes }) => shapes[variable as Variable]);
  for (const [index, name] of names.entries()) {
    const records = shapes.flatMap((shape) => (shape.kind === "Record" ? [shape.fields] : []));
    shapes = records.flatMap((fields) => fields.get(name)?.shape() ?? []);
    if (shapes.length > 0) continue;
    const path = [variable, ...names.slice(0, index + 1)].join(".");
    const where = { principal: "in actor", resource: "in the targets of any tool that the policy covers" }[
      variable ?? ""
    ];
    const known = [...new Set(records.flatMap((fields) => [...fields.keys()]))];
    return `${path} is not declared ${where ?? "for any tool that the policy covers"}${suggestion(name, known)}`;
  }
  return undefined;
}

function typeFaults(statements: readonly Statement[], schema: SchemaJson<string>): string[] {
  const policies = { staticPolicies: textsById(statements) };
  const answer = withCedar((cedar) => cedar.validate({ schema, policies }));
  if (answer.type === "failure") return answer.errors.map(({ message }) => message);
  // The warnings say that a policy can never apply, or that its text deceives. Text in two scripts may be meant.
  const warnings = answer.validationWarnings.filter(({ error }) => !error.message.includes("mixed scripts"));
  return statements.flatMap((statement) => {
    const about = (list: typeof warnings) => list.filter(({ policyId }) => policyId === statement.id);
    const errors = about(answer.validationErrors);
    const found = errors.length > 0 ? errors : about(warnings).slice(0, 1);
    const worded = [...new Set(found.map(({ error }) => faultIn(statement, error)))].sort();
    // Cedar repeats a fault for each tool.
    return worded.slice(0, 3);
  });
}

/** All tools share one type of principal, so it is viewed through every policy's reads. */
function schemaOf(actions: readonly ViewedAction[], reads: readonly Read[]): SchemaJson<string> {
  const { entityTypes, actions: declared }: SchemaJson<string>[string] = { entityTypes: { Role: {} }, actions: {} };
  const principalReads = reads.filter(({ path }) => path[0] === "principal");
  const shape = actions[0] && viewsOf(actions[0], principalReads).principal.type;
  entityTypes.Actor = { memberOfTypes: ["Role"], shape };
  for (const group of Object.values(groups)) declared[group] = {};
  for (const { name, group, targetType, views } of actions) {
    entityTypes[targetType] = { shape: views.resource.type };
    const appliesTo = { principalTypes: ["Actor"], resourceTypes: [targetType], context: views.context.type };
    declared[name] = { memberOf: [{ id: group }], appliesTo };
  }
  return { "": { entityTypes, actions: declared } };
}
