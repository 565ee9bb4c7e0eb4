-- Which tools may still be used. A scope is a run, or else a turn's budget, which a conversation's turns share.
--
-- scope.tools        a set of names that only shrinks, or nil if nothing has narrowed it
-- turn.tools         what its scope and that scope's parents allowed when the turn last looked
-- tenant.narrowings  counts the changes. A claim reads the tenant anyway, so it looks again only after one.

local function intersect(one, other)
  if not (one and other) then return one or other end
  local both = {}
  for name in pairs(one) do both[name] = other[name] end
  return both
end

local function scopeOf(turn)
  return turn.run and Runs.load(turn.run) or Budgets.of(turn)
end

function Narrowing.of(scope)
  local call = scope.call and Children.callOf(scope)
  return intersect(scope.tools, call and Narrowing.of(scopeOf(call.turn)))
end

function Narrowing.look(turn)
  turn.tools, turn.narrowings = Narrowing.of(scopeOf(turn)), Tenants.load(turn.tenant).narrowings
end

function Narrowing.current(turn)
  if turn.narrowings ~= Tenants.load(turn.tenant).narrowings then Narrowing.look(turn) end
  return turn.tools
end

-- Leaves the scope only those of its tools that are in `names`. A change is audited, with `about`.
function Narrowing.apply(scope, tenantKey, names, about)
  local kept, listed, isSame = {}, {}, scope.tools ~= nil
  for _, name in ipairs(names) do kept[name] = true end
  for name in pairs(scope.tools or {}) do isSame = isSame and kept[name] end
  if isSame then return end

  scope.tools = intersect(scope.tools, kept)
  local tenant = Tenants.load(tenantKey)
  tenant.narrowings = (tenant.narrowings or 0) + 1
  -- cjson would write an empty list as an object.
  for name in pairs(scope.tools) do listed[#listed + 1] = cjson.encode(name) end
  table.sort(listed)
  Audit.record(tenantKey, 'tools.narrowed', about .. ',"allowed_tools":[' .. table.concat(listed, ',') .. ']')
end

function Narrowing.byCall(call, names)
  Narrowing.apply(scopeOf(call.turn), call.tenant, names, Audit.aboutCall(call))
end
