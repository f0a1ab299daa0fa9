-- A shard's visit log. BATCHES holds its newest batches. SEGMENTS holds what stands for those before them, each under
-- the number of its first batch, and the writer's lease.
local constants = require('constants')
local shard = require('shard')

local state = shard.state
local log = { BATCHES = shard.prefix .. 'visits', SEGMENTS = shard.prefix .. 'segments' }

local written, writtenId = unpack(redis.call('HMGET', log.SEGMENTS, 'written', 'writtenId'))
-- The number of the first batch in BATCHES, and the id of the one before it.
log.first, log.previousId = tonumber(written) or state.trimmed, writtenId or state.trimmedId

-- The id of the last of the first `count` batches. Empty if it is no longer in BATCHES, or not yet.
function log.idAt(count)
  if count <= log.first then return count == log.first and log.previousId or '' end
  return string.sub(redis.call('LINDEX', log.BATCHES, count - log.first - 1) or '', 1, constants.BATCH_ID_LENGTH)
end

function log.dropBatchesBefore(count) redis.call('LTRIM', log.BATCHES, count - log.first, -1) end

-- Lua would write a large number with an exponent.
function log.field(from) return string.format('%d', from) end

return log
