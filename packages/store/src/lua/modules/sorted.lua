-- Changes to the busiest sorted sets. A run of additions to one set, or of removals, shares a command.
-- Flush such a set before reading it.

-- `unpack` has a limit.
local MAX_ARGUMENTS = 2000

local runs = {}

local function send(setKey)
  local run = runs[setKey]
  runs[setKey] = nil
  redis.call(run.command, setKey, unpack(run))
end

local function runOf(setKey, command)
  local run = runs[setKey]
  if run and run.command == command and #run < MAX_ARGUMENTS then return run end
  if run then send(setKey) end
  runs[setKey] = { command = command }
  return runs[setKey]
end

function Sorted.add(setKey, score, member)
  local run = runOf(setKey, 'ZADD')
  local count = #run
  run[count + 1], run[count + 2] = score, member
end

function Sorted.remove(setKey, member)
  local run = runOf(setKey, 'ZREM')
  run[#run + 1] = member
end

function Sorted.flushOne(setKey)
  if runs[setKey] then send(setKey) end
end

function Sorted.flush()
  for setKey in pairs(runs) do send(setKey) end
end
