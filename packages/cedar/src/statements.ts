import type { DetailedError, PolicyJson, PolicySetTextToPartsAnswer } from "@cedar-policy/cedar-wasm/nodejs";
import { type Terms, termsOf } from "./annotations.ts";
import { withCedar } from "./engine.ts";
import type { PolicyFile } from "./files.ts";

/** One `permit` or `forbid`. */
export interface Statement extends Terms {
  id: string;
  file: string;
  line: number;
  text: string;
  /** For reading only. JSON rounds its long integers, so Cedar is given the text. */
  tree: PolicyJson;
}

/** In the order written. A file with a syntax error gives none. */
export function parseStatements(files: readonly PolicyFile[], faults: string[]): Statement[] {
  const byId = new Map<string, Statement>();
  for (const statement of files.flatMap((file) => parseFile(file, faults))) {
    const first = byId.get(statement.id);
    if (first) faults.push(faultIn(statement, `the policy at ${first.file}:${first.line} has this id too`));
    else byId.set(statement.id, statement);
  }
  return [...byId.values()];
}

export function textsById(statements: readonly Statement[]): Record<string, string> {
  return Object.fromEntries(statements.map(({ id, text }) => [id, text]));
}

export function faultIn({ id, file, line, text }: Statement, fault: string | DetailedError): string {
  const place = `${file}:${line + (typeof fault === "string" ? 0 : linesBefore(fault, text))}`;
  const name = id === `${file}:${line}` ? "" : ` policy ${JSON.stringify(id)}:`;
  return `${place}:${name} ${typeof fault === "string" ? fault : wording(fault)}`;
}

function parseFile({ name: file, text: whole }: PolicyFile, faults: string[]): Statement[] {
  let parsed: PolicySetTextToPartsAnswer;
  try {
    parsed = withCedar((cedar) => cedar.policySetTextToParts(whole));
  } catch (thrown) {
    // Either Node's stack has overflowed or Cedar's own.
    if (!["RangeError", "RuntimeError"].includes((thrown as Error).name)) throw thrown;
    faults.push(`${file}: Cedar ran out of memory; look for an expression that is very long or nests very deeply`);
    return [];
  }
  if (parsed.type === "failure") {
    faults.push(...parsed.errors.map((error) => `${file}:${1 + linesBefore(error, whole)}: ${wording(error)}`));
    return [];
  }
  const pieces = split(whole);
  if (pieces.length !== parsed.policies.length + parsed.policy_templates.length) {
    throw new Error(`${file} could not be split into its policies.`);
  }
  return pieces.flatMap(({ line, text }) => {
    const answer = withCedar((cedar) => cedar.policyToJson(text));
    if (answer.type === "failure") {
      faults.push(`${file}:${line}: a template, with ?principal or ?resource, cannot be used`);
      return [];
    }
    const { effect, annotations = {} } = answer.json;
    const statement = { id: annotations.id || `${file}:${line}`, file, line, text, tree: answer.json };
    return { ...statement, ...termsOf(effect, annotations, (fault) => faults.push(faultIn(statement, fault))) };
  });
}

/** Cedar's own parts come reordered and without their lines. Outside strings and comments, `;` ends a policy. */
function split(whole: string): { line: number; text: string }[] {
  const bare = whole.replace(/"(?:[^"\\]|\\.)*"|\/\/[^\n]*/gs, (skipped) => " ".repeat(skipped.length));
  let [line, counted] = [1, 0];
  return [...bare.matchAll(/[^\s\u0085;][^;]*;/g)].map(({ index, 0: { length } }) => {
    line += whole.slice(counted, index).split("\n").length - 1;
    counted = index;
    return { line, text: whole.slice(index, index + length) };
  });
}

/** Cedar counts in bytes. */
function linesBefore({ sourceLocations }: DetailedError, text: string): number {
  const before = Buffer.from(text).subarray(0, sourceLocations?.[0]?.start ?? 0);
  return before.toString().split("\n").length - 1;
}

function wording({ message, help, sourceLocations }: DetailedError): string {
  const hint = help ?? sourceLocations?.[0]?.label;
  return (hint ? `${message} (${hint})` : message).replace(/for policy `[^`]*`, /g, "").replace(/\s+/g, " ");
}
