-- The policy's item is a turn, and it works on the calls that are validated.
return Gates.stage('policy', function(turn)
  local fields = { 'context' }
  for i, index in ipairs(Gates.indexes(turn)) do fields[i + 1] = Calls.fields[index].plan end
  return fields
end)
