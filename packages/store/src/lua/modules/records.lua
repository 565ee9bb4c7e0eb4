-- Hash fields, each read at most once a batch and written back at its end if it has changed.
--
-- A field holds either a record (a table of numbers and ASCII, stored as JSON) or opaque text.
-- Payloads are always text, because cjson turns [] into {} and rounds long integers.
--
-- Setting a record's absent field to nil makes room for it, which can cost as much as the rest of a move. So on the
-- path of every call, a field that is usually absent is looked at first.

-- An empty table with room for 16 fields, since Lua sizes one by its constructor. Growing to that takes five rehashes.
local function roomyTable()
  return { _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil }
end

-- What is known of each hash. A field that is absent is false.
local hashes = memo(roomyTable)
-- The fields that may have changed, each with the text that Redis holds, or true if that is unknown.
local touched = memo(roomyTable)
local emptied, lives, jsons = {}, {}, memo(cjson.encode)
-- A command's arguments. It is used again and again, since a list that grows is copied each time it doubles.
local scratch = {}

-- Reads several fields with one command, for callers that know they will need them.
function Records.fetch(hashKey, fields)
  local hash, count = hashes[hashKey], 0
  for i = 1, #fields do
    if hash[fields[i]] == nil then
      count = count + 1
      scratch[count] = fields[i]
    end
  end
  if count == 0 then return end
  local texts = not emptied[hashKey] and redis.call('HMGET', hashKey, unpack(scratch, 1, count))
  for i = 1, count do hash[scratch[i]] = texts and texts[i] end
end

function Records.text(hashKey, field)
  local hash = hashes[hashKey]
  local text = hash[field]
  if text == nil then
    text = not emptied[hashKey] and redis.call('HGET', hashKey, field)
    hash[field] = text
  end
  return text or nil
end

-- Change the table that this returns, and the change is stored.
function Records.get(hashKey, field)
  local text = Records.text(hashKey, field)
  if type(text) ~= 'string' then return text end
  local record = cjson.decode(text)
  hashes[hashKey][field], touched[hashKey][field] = record, touched[hashKey][field] or text
  return record
end

-- For queries, which run when nothing changes any more.
function Records.json(record)
  return jsons[record]
end

-- For queries. The fields as Redis holds them, with false for one that is absent.
function Records.read(hashKey, fields)
  return redis.call('HMGET', hashKey, unpack(fields))
end

-- Gives a record fields that are not stored.
function Records.extend(record, fields)
  fields.__index = fields
  return setmetatable(record, fields)
end

-- nil deletes the field.
function Records.set(hashKey, field, value)
  hashes[hashKey][field], touched[hashKey][field] = value or false, true
  return value
end

-- The record in the `state` field, which also answers to `ref`, `key` and `tenant` without storing them.
function Records.load(kind, ref, initial)
  local hashKey = keys[kind][ref]
  local record = hashes[hashKey].state
  if type(record) == 'table' then return record end
  record = Records.get(hashKey, 'state') or (initial and Records.set(hashKey, 'state', initial))
  return record and Records.extend(record, { ref = ref, key = hashKey, tenant = tenantOf(ref) })
end

function Records.delete(hashKey)
  redis.call('DEL', hashKey)
  hashes[hashKey], touched[hashKey], lives[hashKey], emptied[hashKey] = nil, nil, nil, true
end

function Records.expire(hashKey, ms) lives[hashKey] = ms end
function Records.persist(hashKey) lives[hashKey] = false end

-- The partition's own counters.
function Records.counters()
  return Records.get(key('counters'), 'state') or Records.set(key('counters'), 'state', {})
end

function Records.count(name, change)
  local counters = Records.counters()
  counters[name] = (counters[name] or 0) + change
  return counters[name]
end

local function write(hashKey, fields)
  local hash, count, deleted = hashes[hashKey], 0, nil
  for field, stored in pairs(fields) do
    local text = hash[field]
    if type(text) == 'table' then
      text = cjson.encode(text)
      jsons[hash[field]] = text
    end
    if not text then
      deleted = deleted or {}
      deleted[#deleted + 1] = field
    elseif text ~= stored then
      count = count + 2
      scratch[count - 1], scratch[count] = field, text
    end
  end
  if count > 0 then redis.call('HSET', hashKey, unpack(scratch, 1, count)) end
  if deleted then redis.call('HDEL', hashKey, unpack(deleted)) end
end

function Records.flush()
  for hashKey, fields in pairs(touched) do write(hashKey, fields) end
  for hashKey, lifeMs in pairs(lives) do
    if lifeMs then redis.call('PEXPIRE', hashKey, lifeMs) else redis.call('PERSIST', hashKey) end
  end
end
