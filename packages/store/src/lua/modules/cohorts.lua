-- A turn's calls begin as a cohort: they share one record, `turn.cohort`, and move together. Plain reads stay one until
-- their handlers start, which spares Redis a sixth of their cost. Whatever else concerns a call goes through
-- `Calls.at`, which first gives each its own record. So a cohort changes what is stored, and never what happens.
--
-- turn.cohort  { state, pool?, since?, waitsIn?, lease? }

-- The record that each of its calls would have.
function Cohorts.callRecord(cohort)
  local lease = cohort.lease
  return {
    state = cohort.state, pool = cohort.pool, since = cohort.since, waitsIn = cohort.waitsIn,
    lease = lease, attempts = lease and 1, attempt = lease and { lease = lease, number = 1 },
  }
end

function Cohorts.disband(turn)
  for index = 1, turn.size do Records.set(turn.key, Calls.fields[index].record, Cohorts.callRecord(turn.cohort)) end
  turn.cohort = nil
end

function Cohorts.move(turn, state, facts)
  Calls.checkMove(turn.cohort.state, state)
  turn.cohort.state = state
  if state ~= 'ready' then Audit.calls(turn, 1, turn.size, 'call.' .. state, facts) end
  for index = 1, turn.run and turn.size or 0 do Turns.announce(turn, index, state) end
end

-- These two return false, and change nothing, if the calls must be taken one by one.

function Cohorts.validate(turn, findings)
  if not turn.cohort or turn.maxParallel or #findings ~= turn.size then return false end
  for _, finding in ipairs(findings) do
    local plan = finding.plan
    if not plan or not Admission.isPlain(plan) or plan.pool ~= findings[1].plan.pool then return false end
  end
  for _, finding in ipairs(findings) do Admission.keepTexts(turn, finding.index, finding.plan) end
  turn.cohort.pool = findings[1].plan.pool
  Cohorts.move(turn, 'validated')
  return true
end

function Cohorts.authorize(turn, findings)
  local cohort = turn.cohort
  if not cohort or #findings ~= turn.size then return false end
  for _, finding in ipairs(findings) do
    if not Admission.isAllowed(finding.verdict) then return false end
  end
  for _, finding in ipairs(findings) do
    local index = finding.index
    Audit.calls(turn, index, index, 'call.allowed', Admission.grounds(finding.verdict))
    cohort.waitsIn = Calls.push(turn, turn.ref .. Calls.fields[index].suffix, cohort.pool)
  end
  cohort.since = now
  Cohorts.move(turn, 'ready')
  return true
end

-- Starts each cohort whose calls are all among these, which an executor has taken.
function Cohorts.start(refs, lease)
  local counts = {}
  for _, ref in ipairs(refs) do
    local turn = Calls.locate(ref)
    counts[turn] = (counts[turn] or 0) + 1
    if turn.cohort and counts[turn] == turn.size and not Tenants.load(turn.tenant).suspended then
      turn.cohort.lease, turn.cohort.waitsIn = lease, nil
      Cohorts.move(turn, 'running', { attempt = 1 })
    end
  end
end
