-- Runs a batch of requests, each `{ command?, query?, args }`, as one atomic step.
--
-- A client has one batch in flight, and sends it again if the reply was lost. The receipt
-- makes that harmless: the commands are skipped and give their first answers. Queries run last and
-- run again, which keeps inputs and results out of the receipt.
--
-- reply  the receipt as JSON, and then what each query found: see redis/reply.ts

-- It must outlast an outage. A claim that ran again would be refused, and its call left running for good.
local RECEIPT_MS = 7 * 86400000

local function faultOf(thrown)
  return type(thrown) == 'table' and thrown.err or tostring(thrown)
end

local function runCommand(request)
  local answer = Commands[request.command](request.args)
  if isLoaded(Slots) then Slots.handOn() end
  return answer
end

-- A turn's calls tend to be claimed and reported together, and are then read together.
local function fetchCalls(requests)
  local refs = {}
  for i = 1, #requests do
    local command = requests[i].command
    if command == 'report-attempt' or command == 'claim-call' then refs[#refs + 1] = requests[i].args.ref end
  end
  if #refs > 1 then Calls.fetch(refs) end
end

local function runCommands(requests, receipt)
  -- If it fails, so will the command whose call is at fault, and only that.
  pcall(fetchCalls, requests)
  for i = 1, #requests do
    local ok, answer = true, nil
    if requests[i].command then ok, answer = pcall(runCommand, requests[i]) end
    if not ok then receipt.faults[tostring(i)] = faultOf(answer) end
    if not ok or answer == nil then answer = cjson.null end
    receipt.answers[i] = answer
  end
  for _, module in ipairs({ Audit, Lanes, Sorted, Index, Records, Signals }) do
    if isLoaded(module) then module.flush() end
  end
end

-- A list goes back as Redis's own, which spares escaping the payloads in it.
local function runQuery(request, answer)
  local found = Queries[request.query](request.args, answer)
  return found and found[1] and found or cjson.encode(found)
end

local requests, hasCommand = {}, false
local receipt = { answers = {}, faults = {}, effects = effects }
for i = 1, #ARGV - 1 do
  local ok, request = pcall(cjson.decode, ARGV[i + 1])
  if not ok then receipt.faults[tostring(i)] = faultOf(request) end
  requests[i] = ok and request or {}
  hasCommand = hasCommand or requests[i].command ~= nil
end

local receiptKey = key('receipt', header.client)
local stored = hasCommand and redis.call('GET', receiptKey)
local lastSequence = stored and tonumber(string.match(stored, '^%d+')) or 0
if lastSequence > header.sequence then
  return redis.error_reply('ERR this batch came late over a connection that its client gave up')
end

local json
if lastSequence == header.sequence then
  json = string.match(stored, ' (.*)')
  receipt = cjson.decode(json)
else
  if hasCommand then runCommands(requests, receipt) end
  json = cjson.encode(receipt)
end
-- A repeat writes too, or a WAIT that follows it would have nothing to wait for.
if hasCommand then redis.call('SET', receiptKey, header.sequence .. ' ' .. json, 'PX', RECEIPT_MS) end

local reply = { json }
for i = 1, #requests do
  local request, answer, ok, found = requests[i], receipt.answers[i], true, false
  if request.query and not (request.command and answer == cjson.null) then ok, found = pcall(runQuery, request, answer) end
  if ok then reply[i + 1] = found else reply[i + 1] = redis.error_reply(faultOf(found)) end
end
return reply
