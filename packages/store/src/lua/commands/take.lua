-- Leases the next items of a lane to a worker.
-- args    lane, lease, leaseMs, count, wasWoken, acceptsSuspect, address?, listens? (if there is nothing to take)
-- answer  { hasMore, suspect? }

local lane, stage, refs = Lanes.load(args.lane), Lanes.stage(args.lane), {}
if args.wasWoken then lane.wokenAt = nil end
lane.takenAt = now

local suspect = args.acceptsSuspect and Lanes.popSuspect(args.lane) or nil
local popped, hasMore = {}, true
if not suspect or args.count > 1 then popped, hasMore = Lanes.pop(args.lane, args.count - (suspect and 1 or 0)) end
popped[#popped + 1] = suspect

if stage.prepare then stage.prepare(popped, args.lease) end
for _, ref in ipairs(popped) do
  if stage.take(ref, args.lease) then refs[#refs + 1] = ref end
end
if #refs > 0 then Leases.grant(args.lease, args.lane, refs, args.leaseMs) end
-- A worker that finds nothing has room and time, so the next wake-up may go straight to it.
if #popped == 0 and args.listens then
  lane.listener = args.address
elseif lane.listener == args.address then
  lane.listener = nil
end
-- This worker is now full, so the rest is for another.
if hasMore then Lanes.wake(args.lane) end
return { hasMore = hasMore, suspect = suspect }
