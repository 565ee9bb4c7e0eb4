-- A lane holds the work that is ready for one service, or one executor pool, in fair order.
--
-- Each item is placed after its tenant's previous one, by its cost (calls over the tenant's weight), and
-- never before the lane's clock, which is the place of the last item taken. So a quiet tenant's item
-- passes a noisy tenant's backlog, and every item is reached (self-clocked fair queuing).

-- Work that was with two workers when they died may be what kills them. It is handed out singly, so
-- that a third death is its own and the work beside it is not blamed.
local SUSPECT_AFTER_LOSSES = 2
Lanes.MAX_LOSSES = 3

local lanes = memo(function(name)
  return Records.get(key('lanes'), name) or Records.set(key('lanes'), name, { clock = 0, wake = 0 })
end)

function Lanes.load(name) return lanes[name] end

-- Wakes one worker, unless a wake-up is on its way: the lane's listener if it has one, or else any, by a job.
-- The job's id holds the wake number, so a duplicate collapses and a new wake-up is never taken for an old one.
function Lanes.wake(name)
  local lane = lanes[name]
  if lane.wokenAt then return end
  local listener = lane.listener
  lane.wokenAt, lane.listener = now, nil
  if listener and Signals.wake(listener, name) then return end
  lane.wake = lane.wake + 1
  effects.wakes[name] = lane.wake
end

-- Each tenant's last place in each lane, as far as this batch has given any.
local places = memo(function() return {} end)

local function nextPlace(name, tenant, cost)
  local lane, known = lanes[name], places[name]
  local last = known[tenant] or (lane.hasPlaces and tonumber(redis.call('ZSCORE', key('places', name), tenant))) or 0
  known[tenant] = (last > lane.clock and last or lane.clock) + cost
  return known[tenant]
end

-- Returns where the item now waits, as a key without the partition's prefix.
function Lanes.push(name, ref, cost, losses)
  local isSuspect = losses and losses >= SUSPECT_AFTER_LOSSES
  local queue = isSuspect and 'suspects:' .. name or 'lane:' .. name
  Sorted.add(key(queue), isSuspect and now or nextPlace(name, tenantOf(ref), cost), ref)
  if isSuspect then lanes[name].hasSuspects = true end
  Lanes.wake(name)
  return queue
end

-- An empty lane forgets every tenant's place, which also keeps the numbers small.
local function forgetPlaces(name)
  local lane = lanes[name]
  if lane.hasPlaces then redis.call('UNLINK', key('places', name)) end
  lane.clock, lane.hasPlaces, places[name] = 0, nil, nil
end

-- Takes an item out of where it waits, be that a lane or the line for a slot.
function Lanes.leave(queue, ref)
  Sorted.flushOne(key(queue))
  redis.call('ZREM', key(queue), ref)
  local name = string.match(queue, '^lane:(.*)')
  if name and redis.call('EXISTS', key(queue)) == 0 then forgetPlaces(name) end
end

-- Returns the refs, and whether more are waiting.
function Lanes.pop(name, count)
  Sorted.flushOne(key('lane', name))
  local lane, refs = lanes[name], {}
  local popped = redis.call('ZPOPMIN', key('lane', name), count)
  for i = 1, #popped / 2 do refs[i] = popped[2 * i - 1] end
  local hasMore = #refs == count and redis.call('EXISTS', key('lane', name)) == 1
  if hasMore then
    lane.clock = tonumber(popped[#popped])
    if lane.hasPlaces then redis.call('ZREMRANGEBYSCORE', key('places', name), '-inf', lane.clock) end
  else
    forgetPlaces(name)
  end
  return refs, hasMore
end

function Lanes.flush()
  for name, known in pairs(places) do
    for tenant, place in pairs(known) do Sorted.add(key('places', name), place, tenant) end
    lanes[name].hasPlaces = true
  end
end

function Lanes.popSuspect(name)
  Sorted.flushOne(key('suspects', name))
  local lane = lanes[name]
  local ref = lane.hasSuspects and redis.call('ZPOPMIN', key('suspects', name))[1]
  if not ref then lane.hasSuspects = nil end
  return ref
end

function Lanes.depth(name)
  Sorted.flush()
  return redis.call('ZCARD', key('lane', name)) + redis.call('ZCARD', key('suspects', name))
end

-- Each pool has a lane, `executor.POOL`, and they share a stage.
function Lanes.stage(name)
  return Stages[string.match(name, '^[^.]+')]
end
