-- args    ref
-- answer  a list: its record, and then its calls and message if it is answered, or else its terms, labels and
--         calls' records

local found = Records.read(key('turn', args.ref), { 'state', 'calls', 'message' })
if not found[1] then return nil end
if found[3] then return found end

local turn = cjson.decode(found[1])
if turn.completedAt then
  found[3] = redis.call('LINDEX', key('history', turn.run), turn.messageIndex)
else
  found[4] = Records.read(key('turn', args.ref), Turns.fields(turn.size, { 'terms', 'labels' }, { 'record' }))
end
return found
