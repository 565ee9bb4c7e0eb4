-- Follows the take command, and gives what it took.
-- answer  a list: the time, 1 if more are waiting, the suspect's ref, and then each item as { ref, record, texts }

local stage, found = Lanes.stage(args.lane), { now, answer.hasMore and 1 or 0, answer.suspect or false }
for _, ref in ipairs(Leases.refs(args.lease)) do
  local record = stage.load(ref)
  local texts = record and record.lease == args.lease and stage.show(record, ref)
  if texts then found[#found + 1] = { ref, Records.json(record), texts } end
end
return found
