/** It only looks on: each command's moves are listed in the reply. */
export const tracer = `
effects.trace, effects.stoodAside = {}, {}
local untraced = Commands
Commands = memo(function(name)
  return function(args)
    table.insert(effects.trace, {})
    table.insert(effects.stoodAside, {})
    return untraced[name](args)
  end
end)
local standAside = Slots.standAside
function Slots.standAside(call)
  table.insert(effects.stoodAside[#effects.stoodAside], call.ref)
  return standAside(call)
end
local function trace(turn, index, call, to, facts)
  local copy = cjson.decode(cjson.encode(call))
  copy.order = Turns.terms(turn).callsBefore + index
  table.insert(effects.trace[#effects.trace], {
    ref = turn.ref .. ':' .. index, from = call.state, to = to, waitsFor = facts and facts.waits_for,
    hasParallelLimit = turn.maxParallel ~= nil, isOfCohort = turn.cohort ~= nil, call = copy,
  })
end
local moveCall, moveCohort = Calls.move, Cohorts.move
function Calls.move(call, to, facts)
  trace(call.turn, call.index, call, to, facts)
  return moveCall(call, to, facts)
end
function Cohorts.move(turn, to, facts)
  for index = 1, turn.size do trace(turn, index, Cohorts.callRecord(turn.cohort), to, facts) end
  return moveCohort(turn, to, facts)
end`;
