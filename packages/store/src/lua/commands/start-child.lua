-- Starts the run that will answer a call, and takes the call from its executor. A repeat finds it no longer running.
-- args    ref, lease, child (a new id), actor (a digest), link (opaque), request (see Runs.begin), maxResultBytes,
--         parentLimits (for a caller's own turn; a run has its own)

local call = Calls.leased(args.ref, args.lease, 'running')
if not call then return end

local turn = call.turn
local parent = turn.run and Runs.load(turn.run)
local parentLimits = parent and parent.limits or args.parentLimits
local share = Shares.lend(turn, parentLimits, Children.awaited(turn))
call.attempt = nil
if not share then return Calls.fail(call, { error = 'denied', code = 'budget_exceeded' }) end
Shares.limit(args.request.limits, share, turn, parentLimits)

call.child, call.maxResultBytes = args.child, args.maxResultBytes
Calls.move(call, 'delegated', { child_run_id = call.child })
Slots.makeWayForChild(call)
if parent then
  local earlier = Records.text(parent.key, 'children')
  Records.set(parent.key, 'children', (earlier and earlier .. ',' or '') .. args.link)
end
Runs.begin(Records.load('run', call.tenant .. ':' .. call.child, {
  actor = args.actor, createdAt = now, requests = 0, usage = {}, call = call.ref, share = share,
}), args.request)
