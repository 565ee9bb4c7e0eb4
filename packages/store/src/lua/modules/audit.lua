-- Audit records, appended to the partition's stream in the step that makes the change they describe.
--
-- One stream entry holds a batch's records, as lines of two parts with a tab between. JSON has neither.
--   #tenant  members   a tenant's digest, and JSON members that the records below it share
--   !event   facts     what happened in the records below it, and a JSON object or nothing
--   digest   members   a record: its input's digest and its own JSON members, either of which may be empty
-- The archiver keys the input's digest, with a key that Redis does not hold.

local lines, count, records = {}, 0, 0
local lastTenant, lastAbout, lastEvent, lastFacts

local function write(line)
  count = count + 1
  lines[count] = line
end

local function begin(tenant, about, event, facts)
  if about ~= lastAbout or tenant ~= lastTenant then write('#' .. tenant .. '\t' .. about) end
  facts = facts and cjson.encode(facts) or ''
  if event ~= lastEvent or facts ~= lastFacts then write('!' .. event .. '\t' .. facts) end
  lastTenant, lastAbout, lastEvent, lastFacts = tenant, about, event, facts
end

-- `about` is JSON members without their braces. `facts` is a table, or nil.
function Audit.record(tenant, event, about, facts, inputDigest)
  begin(tenant, about, event, facts)
  write((inputDigest or '') .. '\t')
  records = records + 1
end

-- A call's line. It has a digest, and names the tool, only once the validator has found those.
local function lineOf(turn, index)
  return Records.text(turn.key, Calls.fields[index].about) or Turns.line(turn, 'ids', index)
end

function Audit.calls(turn, first, last, event, facts)
  begin(turn.tenant, Records.text(turn.key, 'about'), event, facts)
  for index = first, last do
    write(lineOf(turn, index))
    records = records + 1
  end
end

function Audit.call(call, event, facts)
  Audit.calls(call.turn, call.index, call.index, event, facts)
end

function Audit.aboutCall(call)
  local line = lineOf(call.turn, call.index)
  return Records.text(call.turn.key, 'about') .. ',' .. sub(line, string.find(line, '\t', 1, true) + 1)
end

function Audit.flush()
  if records == 0 then return end
  redis.call('XADD', key('audit'), '*', 'at', now, 'records', table.concat(lines, '\n'))
  Records.count('unarchivedRecords', records)
end
