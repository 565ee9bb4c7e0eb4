-- What one user request has spent. A run's turns share a record, and so do turns with one
-- conversation id; any other turn keeps its own.

function Budgets.fresh()
  return { turns = 0, calls = 0, writes = 0, tokens = 0, costUsd = 0, startedAt = now, pausedMs = 0 }
end

function Budgets.shared(ref)
  return Records.load('budget', ref, Budgets.fresh())
end

-- A run deletes its record when it ends. Nothing says when a caller's own loop has ended, so that one
-- expires, though not while it waits for a person or a child.
function Budgets.keep(turn, spent)
  if turn.run or not turn.budget then return end
  if spent.waits or spent.lent then Records.persist(spent.key) else Records.expire(spent.key, retention.runMs) end
end

function Budgets.of(turn)
  if not turn.budget then return Records.get(turn.key, 'spent') end
  local spent = Budgets.shared(turn.budget)
  Budgets.keep(turn, spent)
  return spent
end

local function pausedMs(spent)
  return spent.pausedMs + now - (spent.pausedAt or now)
end

function Budgets.deadline(spent, limits)
  return spent.startedAt + pausedMs(spent) + limits.maxDurationMs
end

function Budgets.totals(spent)
  return {
    turns = spent.turns, toolCalls = spent.calls, totalTokens = spent.tokens, costUsd = spent.costUsd,
    durationMs = now - spent.startedAt - pausedMs(spent),
  }
end

function Budgets.charge(spent, tokens, costUsd)
  spent.tokens, spent.costUsd = spent.tokens + tokens, spent.costUsd + costUsd
end

-- What is lent to children cannot be spent again.
local function taken(spent, name)
  return spent[name] + (spent.lent and spent.lent[name] or 0)
end

-- The limit that forbids any further work, or nil.
function Budgets.exhausted(spent, limits)
  if now >= Budgets.deadline(spent, limits) then return 'maxDurationMs' end
  if taken(spent, 'tokens') >= limits.maxTotalTokens then return 'maxTotalTokens' end
  if taken(spent, 'costUsd') >= limits.maxCostUsd then return 'maxCostUsd' end
end

local function tallyNearestLimit(spent, limits)
  local nearest, most = 'maxTurns', spent.turns / limits.maxTurns
  local function weigh(limit, used)
    if used / limits[limit] > most then nearest, most = limit, used / limits[limit] end
  end
  weigh('maxToolCalls', spent.calls)
  weigh('maxTotalTokens', spent.tokens)
  weigh('maxCostUsd', spent.costUsd)
  weigh('maxDurationMs', now - spent.startedAt - pausedMs(spent))
  tally('used', nearest, math.ceil(most * 100))
end

-- Charges a turn, or returns the limit that it would pass. A turn runs whole or not at all.
function Budgets.chargeTurn(spent, limits, calls)
  local limit = Budgets.exhausted(spent, limits)
    or (taken(spent, 'turns') >= limits.maxTurns and 'maxTurns')
    or (taken(spent, 'calls') + calls > limits.maxToolCalls and 'maxToolCalls')
  if limit then return limit end
  spent.turns, spent.calls = spent.turns + 1, spent.calls + calls
  tallyNearestLimit(spent, limits)
end

-- The clock stands still while any turn waits for a person, so waits that overlap count once.
function Budgets.waitForPerson(turn, change)
  local spent = Budgets.of(turn)
  local waits = (spent.waits or 0) + change
  spent.pausedMs = pausedMs(spent)
  spent.waits, spent.pausedAt = waits > 0 and waits or nil, waits > 0 and now or nil
  Budgets.keep(turn, spent)
end

local function countWriteIn(turn, isApproved)
  local spent, parent = Budgets.of(turn), Children.parentOf(turn)
  local isAtLimit = spent.writes >= Turns.terms(turn).maxWrites
  if (isAtLimit and not isApproved) or (parent and not countWriteIn(parent, isApproved)) then return false end
  spent.writes = isAtLimit and 1 or spent.writes + 1
  return true
end

-- Counts a write once, in its own budget and each parent's. False means that a person must confirm it first.
function Budgets.countWrite(call)
  call.counted = call.counted or countWriteIn(call.turn, call.approvedUntil) or nil
  return call.counted
end

-- Counts how often in a row a call has failed this way. nil, for a success, starts the count again.
function Budgets.countFailure(spent, signature, failureDigest)
  if not (failureDigest or spent.hasFailures) then return 0 end
  spent.hasFailures = true
  local field = 'failure:' .. signature
  local last = Records.get(spent.key, field)
  local count = last and last.digest == failureDigest and last.count + 1 or 1
  Records.set(spent.key, field, failureDigest and { digest = failureDigest, count = count })
  return failureDigest and count or 0
end
