-- What every other file may use. script.ts adds `successors`, and a table for each module.
--
-- KEYS[1]  the partition's key prefix; every key shares its hash tag, and so its cluster slot. No key has this name,
--          so while the slot migrates Redis answers ASK, and the script never sees half of the partition
-- ARGV[1]  { client, sequence, connection, retention, webhooks, maxUnarchivedRecords?, isMemoryFull? }
-- ARGV[2…] one request each, see batch.lua

local type, ipairs, pairs, next, unpack, setmetatable, cjson, redis = type, ipairs, pairs, next, unpack, setmetatable, cjson, redis
local sub = string.sub

local header = cjson.decode(ARGV[1])
local retention = header.retention

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- A table that makes each value on first use. Lua hashes every string that it builds, which costs more than most
-- commands do.
local function memo(make)
  return setmetatable({}, { __index = function(made, name)
    local value = make(name)
    made[name] = value
    return value
  end })
end

-- A module's table stays empty until it is first read. Then its file runs.
local runModule
local moduleNames = {}
local unloaded = { __index = function(module, field)
  setmetatable(module, nil)
  runModule(moduleNames[module])
  return module[field]
end }

local function newModule(name)
  local module = setmetatable({}, unloaded)
  moduleNames[module] = name
  return module
end

local function isLoaded(module) return next(module) ~= nil end

local keys = memo(function(kind)
  local start = KEYS[1] .. kind
  return memo(function(ref) return ref and start .. ':' .. ref or start end)
end)

-- keys.ts lists the kinds.
local function key(kind, ref) return keys[kind][ref or false] end

-- A ref is a tenant's digest, a colon and an id.
local function tenantOf(ref) return sub(ref, 1, 32) end
local function idOf(ref) return sub(ref, 34) end

-- What the caller does once the batch is stored: add wake-up jobs and delayed jobs, and count events.
local effects = { wakes = {}, alarms = {}, tallies = {} }

-- tallies.ts lists the events. The words stay in the receipt, so they name a tenant only by its digest.
local function tally(...)
  local name = table.concat({ ... }, ' ')
  effects.tallies[name] = (effects.tallies[name] or 0) + 1
end
