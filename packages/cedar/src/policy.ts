import {
  allow,
  type Decision,
  deny,
  type JsonSchema,
  knowingOnly,
  type Policy,
  requireApproval,
  type Tool,
} from "@toolyard/core";
import { declareActions } from "./actions.ts";
import { checkStatements } from "./check.ts";
import { evaluate } from "./engine.ts";
import { readPolicyFiles } from "./files.ts";
import { requestFor } from "./request.ts";
import { parseStatements, type Statement, textsById } from "./statements.ts";

export interface CedarOptions {
  /** Files, or folders of .cedar files. A relative path starts at the working directory, so a URL is safer. */
  files: string | URL | readonly (string | URL)[];
  /** The app's tools. Each is an action, and its input is `context.input`. */
  tools: readonly Tool[];
  /** The schema of the actor's attributes that policies may read, as those of `principal`. */
  actor?: JsonSchema;
  /** By tool, the schema of the target's attributes that policies may read, as those of `resource`. */
  targets?: Readonly<Record<string, JsonSchema>>;
}

/** Reads and checks the files at once. It throws one error that names every fault, so no app loads with one. */
export function cedarPolicy(options: CedarOptions): Policy {
  const faults = optionFaults(options);
  throwAny(faults);
  const statements = parseStatements(readPolicyFiles([options.files].flat(), faults), faults);
  if (statements.length === 0 && faults.length === 0) faults.push("the files hold no policy, so they allow nothing");
  const declarationFaults: string[] = [];
  const declared = declareActions(options, declarationFaults);
  // Policies that were held against a broken declaration would only repeat its fault.
  if (declarationFaults.length > 0) throwAny([...declarationFaults, ...faults]);
  const actions = new Map(checkStatements(statements, declared, faults).map((action) => [action.name, action]));
  throwAny(faults);

  const policies = textsById(statements);
  return knowingOnly(actions.keys(), (call) => {
    const action = actions.get(call.tool.name);
    if (!action) throw new Error(`The tool "${call.tool.name}" is not among the tools given to cedarPolicy.`);
    const answer = evaluate(policies, requestFor(action, call));
    // Cedar's own messages quote the values involved, and these errors are logged.
    if (answer.type === "failure") throw new Error("Cedar could not read the request.");
    const { decision, diagnostics } = answer.response;
    // Cedar passes over a policy that fails, even a forbid, and may then answer "allow".
    if (diagnostics.errors.length > 0) {
      const ids = diagnostics.errors.map(({ policyId }) => JSON.stringify(policyId)).sort();
      throw new Error(`Cedar could not evaluate ${ids.join(", ")}. Look for arithmetic that overflows.`);
    }
    const matched = new Set(diagnostics.reason);
    const deciding = statements.filter(({ id }) => matched.has(id));
    return {
      ...(decision === "allow" ? permitted(deciding) : forbidden(deciding)),
      policyIds: deciding.map(({ id }) => id),
    };
  });
}

/** A permit without approval never waives another's: a broad new rule must not open what a narrow one guards. */
function permitted(permits: readonly Statement[]): Decision {
  const [first, ...alsoRequired] = permits.flatMap(({ approval }) => approval ?? []);
  return first ? Object.assign(requireApproval(first), { alsoRequired }) : allow();
}

/** Only the first forbid speaks, since a later one's reason may tell of what the actor has no right to know. */
function forbidden([first]: readonly Statement[]): Decision {
  return deny(first ? (first.reason ?? "This call is not allowed.") : "No policy allows this call.");
}

function optionFaults({ files, tools, actor, targets, ...others }: CedarOptions): string[] {
  const faults = Object.keys(others).map(
    (name) => `${name} is not an option; they are files, tools, actor and targets`,
  );
  if (![files].flat().every((place) => place instanceof URL || (typeof place === "string" && place !== ""))) {
    faults.push("files must be a path or a URL, or a list of them");
  }
  if (!Array.isArray(tools) || tools.length === 0 || !tools.every((tool) => typeof tool?.name === "string")) {
    faults.push("tools must be the list of the app's tools");
  }
  return faults;
}

function throwAny(faults: readonly string[]): void {
  if (faults.length === 0) return;
  const count = faults.length === 1 ? "a fault" : `${faults.length} faults`;
  throw new Error([`The Cedar policy has ${count}:`, ...faults].join("\n  "));
}
