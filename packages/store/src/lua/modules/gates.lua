-- The validator and the policy service each judge a turn's calls together, one worker at a time.
-- The turn says what is to be judged, so that a take reads no call's record.
--
-- turn.gate     the lane      turn.indexes   the calls, if it is not all of them
-- turn.lease    its holder    turn.confirms  those that a person must confirm whatever policy says
-- turn.gateLosses  how many workers have died with it at this gate
--
-- The aggregator uses `turn.lease` too, and may take a halted turn from a gate's worker, whose report is then ignored.

local LANES = { proposed = 'validator', validated = 'policy' }

local function enter(turn, lane, calls)
  if turn.gate == lane then return end
  turn.gate, turn.since = lane, now
  Turns.queue(turn, lane, calls, turn.gateLosses)
end

function Gates.propose(turn)
  enter(turn, 'validator', turn.size)
end

-- Puts the turn in the lane that its calls wait for, if any. While a worker holds it, that is left to `Gates.release`.
function Gates.summon(turn)
  if turn.lease then return end
  if turn.cohort then
    local lane = LANES[turn.cohort.state]
    return lane and enter(turn, lane, turn.size)
  end
  local calls, lane, indexes, confirms = Turns.calls(turn), nil, {}, nil
  for index = 1, #calls do
    local call = calls[index]
    if LANES[call.state] then
      lane, indexes[#indexes + 1] = LANES[call.state], index
      if call.mustConfirm then
        confirms = confirms or {}
        confirms[#confirms + 1] = index
      end
    end
  end
  if not lane then return end
  if #indexes < #calls or turn.indexes then turn.indexes = indexes end
  if confirms or turn.confirms then turn.confirms = confirms end
  enter(turn, lane, #indexes)
end

function Gates.release(turn, losses)
  turn.gate, turn.lease = nil, nil
  if losses or turn.gateLosses then turn.gateLosses = losses end
  Gates.summon(turn)
end

-- The turn, if this lease holds it at a gate.
function Gates.leased(ref, lease)
  local turn = Turns.load(ref)
  return turn and turn.gate and turn.lease == lease and turn or nil
end

-- The indexes of the calls that are at the gate.
function Gates.indexes(turn)
  if turn.indexes then return turn.indexes end
  local all = {}
  for index = 1, turn.size do all[index] = index end
  return all
end

-- `payload` names the fields of a turn that the service needs.
function Gates.stage(lane, payload)
  local stage = { load = Turns.load }

  local function waiting(ref)
    local turn = Turns.load(ref)
    return turn and turn.gate == lane and not turn.lease and not turn.halt and turn or nil
  end

  function stage.take(ref, lease)
    local turn = waiting(ref)
    if turn then turn.lease = lease end
    return turn ~= nil
  end

  function stage.show(turn)
    return not turn.halt and Records.read(turn.key, payload(turn))
  end

  function stage.recover(ref, lease)
    local turn = Gates.leased(ref, lease)
    if not turn then return false end
    local losses = (turn.gateLosses or 0) + 1
    local isGivenUp = losses >= Lanes.MAX_LOSSES
    for _, index in ipairs(isGivenUp and Gates.indexes(turn) or {}) do
      local call = Calls.at(turn, index)
      if not Calls.hasEnded(call) then Calls.fail(call, Calls.WORKER_LOST) end
    end
    Gates.release(turn, not isGivenUp and losses or nil)
    return true
  end

  function stage.since(ref)
    local turn = waiting(ref)
    return turn and turn.since
  end

  return stage
end
