-- Pub/sub hints. A lost hint costs time and never correctness.

local pending = { changes = {}, aborts = {} }

-- Wakes requests that wait on this turn or run.
function Signals.changed(ref) pending.changes[ref] = true end

-- Tells the holder of a lease to abort its work on this item.
function Signals.abort(lease, ref) pending.aborts[lease .. '/' .. ref] = true end

-- Tells one process that a lane has work. False if it is not there to hear.
function Signals.wake(address, lane)
  return redis.call('SPUBLISH', KEYS[1] .. 'wakes:' .. address, lane) > 0
end

function Signals.flush()
  for channel, set in pairs(pending) do
    local topics = {}
    for topic in pairs(set) do topics[#topics + 1] = topic end
    if #topics > 0 then redis.call('SPUBLISH', KEYS[1] .. channel, table.concat(topics, ' ')) end
  end
end
