-- Stores a turn's answer in place of everything else that the turn held, and moves its run on.
-- args    ref, lease, message, calls, stop?, maxRepeatedFailures, repeats: [{ signature, failureDigest?, stop? }]

Records.fetch(key('turn', args.ref), { 'state', 'terms' })
local turn = Turns.load(args.ref)
if not turn or turn.lease ~= args.lease then return false end

local stop = args.stop
for _, repeated in ipairs(args.repeats) do
  local count = Budgets.countFailure(Budgets.of(turn), repeated.signature, repeated.failureDigest)
  if count >= args.maxRepeatedFailures then stop = stop or repeated.stop end
end

if turn.exceeded then tally('exceeded', turn.exceeded) end
Timers.cancel('turn', turn.ref)
local tools, terms = Narrowing.current(turn), Turns.terms(turn)
Tenants.addBacklog(Tenants.load(turn.tenant), -turn.size)
Records.delete(turn.key)
-- A call that this batch has loaded is now gone too.
turn.size = 0
local answered = Records.load('turn', turn.ref, {
  size = 0, open = 0, createdAt = terms.createdAt, completedAt = now, fingerprint = terms.fingerprint, run = turn.run, stop = stop,
  tools = tools,
})
Records.set(turn.key, 'calls', args.calls)
Records.expire(turn.key, retention.turnMs)
Signals.changed(turn.ref)

local run = turn.run and Runs.load(turn.run)
if not run then
  Records.set(turn.key, 'message', args.message)
  if stop then tally('ended', 'turn', stop.reason, turn.tenant) end
  return true
end
answered.messageIndex = Runs.append(run, args.message)
if stop or run.halt then Runs.finish(run, stop or run.halt) else Runs.advance(run) end
return true
