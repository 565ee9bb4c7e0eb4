-- The aggregator's item is a turn whose calls have all ended.
local stage = { load = Turns.load }

local answerFields = memo(function(size)
  return Turns.fields(size, { 'context', 'terms', 'labels', 'signatures' }, { 'record', 'result' })
end)

function stage.take(ref, lease)
  Turns.load(ref).lease = lease
  return true
end

function stage.show(turn)
  return Records.read(turn.key, answerFields[turn.size])
end

-- There is no limit on losses here: the turn is owed its answer, and none of the app's code runs.
function stage.recover(ref, lease)
  local turn = Turns.load(ref)
  if not turn or turn.lease ~= lease then return false end
  turn.lease, turn.losses = nil, (turn.losses or 0) + 1
  Turns.queue(turn, 'aggregator', turn.size, turn.losses)
  return true
end

function stage.since(ref)
  return Turns.load(ref).since
end

return stage
