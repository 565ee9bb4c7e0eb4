-- An executor's item is a call: one to run, or one to reconcile.
local stage = { load = Calls.load }

function stage.prepare(refs)
  Calls.fetch(refs, true)
end

function stage.take(ref, lease)
  local call = Calls.load(ref)
  call.lease, call.waitsIn = lease, nil
  if call.state == 'reconciling' then
    call.takenAt = now
    return true
  end
  if Tenants.load(call.tenant).suspended then
    Calls.fail(call, Turns.SUSPENDED)
    return false
  end
  -- A read with no approval and no key has nothing left to claim, so taking it starts it.
  if not (call.operation or call.approvedUntil or call.concurrencyKey) then
    call.attempts = (call.attempts or 0) + 1
    call.attempt = { lease = lease, number = call.attempts }
    Calls.move(call, 'running', { attempt = call.attempts })
  end
  return true
end

function stage.show(call)
  local approval = call.approvedUntil and Calls.text(call, 'approval')
  return { Records.text(call.turn.key, 'context'), Calls.text(call, 'plan'), approval }
end

function stage.recover(ref, lease)
  local call = Calls.load(ref)
  if not call or call.lease ~= lease then return false end
  if call.state ~= 'running' then
    if Calls.survivesLoss(call) then Calls.queue(call) end
    return true
  end
  local facts = { attempt = call.attempt.number, code = 'executor_lost' }
  Attempts.abandon(call, 'executor_lost')
  if call.operation then
    call.losses = (call.losses or 0) + 1
    Attempts.waitToSettle(call, facts)
  elseif Calls.survivesLoss(call) then
    -- Losses have their own limit, and do not use up a read's retries.
    call.attempts, call.attempt = call.attempts - 1, nil
    Calls.waitUntil(call, 'backing_off', now, facts)
  end
  return true
end

function stage.since(ref)
  return Calls.load(ref).since
end

return stage
