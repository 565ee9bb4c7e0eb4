import { type ApprovalRule, maxApprovalMs } from "@toolyard/core";
import { suggestion } from "@toolyard/gates";

export interface Terms {
  approval?: ApprovalRule;
  reason?: string;
}

/** Cedar gives null for an annotation without a value. */
type Annotations = Record<string, string | null | undefined>;

const known = ["id", "approval", "expires_in", "reason", "doc"];
const unitMs: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Cedar ignores annotations, so a misspelt or misplaced one would let a call through that was meant to wait. */
export function termsOf(effect: "permit" | "forbid", annotations: Annotations, report: (fault: string) => void): Terms {
  for (const name of Object.keys(annotations)) {
    if (!known.includes(name)) report(`@${name} is not a known annotation${suggestion(name, known)}`);
  }
  const { id, approval, expires_in: expiresIn, reason } = annotations;
  const asks = "approval" in annotations;
  if ("id" in annotations && !(id?.trim() && id.length <= 200)) report("@id needs a name of 1 to 200 characters");
  if (asks && effect === "forbid") report("@approval belongs on a permit, since nobody can approve what is forbidden");
  if ("reason" in annotations && effect === "permit") report("@reason belongs on a forbid; for a remark use @doc");
  if ("expires_in" in annotations && !asks) report("@expires_in needs @approval beside it");
  if (!asks) return { reason: reason ?? undefined };

  const roles = approval?.split(",").map((role) => role.trim());
  if (roles?.includes("")) report('@approval takes roles, as in @approval("finance, admin"), or stands alone');
  if (!("expires_in" in annotations)) return { approval: { roles } };

  const [, amount, unit = ""] = /^\s*(\d+)\s*([smhd])\s*$/.exec(expiresIn ?? "") ?? [];
  const expiresInMs = Number(amount) * (unitMs[unit] ?? 0);
  if (!(expiresInMs > 0 && expiresInMs <= maxApprovalMs)) {
    report('@expires_in must be like "90s", "15m", "4h" or "2d", and at most a year');
  }
  return { approval: { roles, expiresInMs } };
}
