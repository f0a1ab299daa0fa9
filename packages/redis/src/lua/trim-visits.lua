-- Frees the first args.count batches, but only if they are the ones that the caller has saved.
local log = require('log')
local shard = require('shard')

local args, state = shard.args, shard.state

local function dropSegments()
  local fields, last = {}, { to = state.trimmed }
  while last.to < args.count do
    fields[#fields + 1] = log.field(last.to)
    last = cjson.decode(redis.call('HGET', log.SEGMENTS, fields[#fields]))
  end
  if last.to ~= args.count or last.lastId ~= args.lastId then return false end
  shard.callInParts('HDEL', log.SEGMENTS, fields)
  return true
end

local function dropBatches()
  if log.idAt(args.count) ~= args.lastId then return false end
  log.dropBatchesBefore(args.count)
  redis.call('DEL', log.SEGMENTS)
  return true
end

if args.count <= state.trimmed then return 0 end
if not (args.count <= log.first and dropSegments or dropBatches)() then return 0 end
state.trimmed, state.trimmedId, state.trimmedTo = args.count, args.lastId, args.folder
shard.saveState()
return 1
