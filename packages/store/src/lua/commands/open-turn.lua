-- Accepts a turn from a caller with its own loop.
-- args    turn (see Turns.open), tenantLimits
-- answer  opened | existing | fingerprint_differs | a refusal

local existing = Turns.load(args.turn.ref)
if existing then
  local first = existing.completedAt and existing or Turns.terms(existing)
  return { kind = first.fingerprint == args.turn.fingerprint and 'existing' or 'fingerprint_differs' }
end

local refusal = Tenants.refusal(Tenants.load(tenantOf(args.turn.ref)), args.tenantLimits, args.turn.size)
if refusal then return refusal end

Turns.open(args.turn)
return { kind = 'opened' }
