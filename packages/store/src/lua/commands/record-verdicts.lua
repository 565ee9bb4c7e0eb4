-- The policy's verdicts, applied in the model's order so that calls take their keys in that order.
-- args    ref, lease, calls: [{ index, verdict }]

Turns.fetch(args.ref, #args.calls)
local turn = Gates.leased(args.ref, args.lease)
if not turn then return end

if Cohorts.authorize(turn, args.calls) then return Gates.release(turn) end
local calls = Turns.calls(turn)
for _, finding in ipairs(args.calls) do
  local call = calls[finding.index]
  if call.state == 'validated' then Admission.apply(call, finding.verdict) end
end
Gates.release(turn)
