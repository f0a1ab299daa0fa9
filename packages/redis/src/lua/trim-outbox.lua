-- Every shard has the first args.delivered batches. Frees those that were already delivered OUTBOX_KEPT_MS ago, and
-- marks the rest for the next time: a receiver that loses its last writes asks for them again.
local constants = require('constants')
local shard = require('shard')

local OUTBOX = shard.prefix .. 'outbox'
local trimmed, marked, markedAt = unpack(redis.call('HMGET', KEYS[1], 'outboxTrimmed', 'outboxMarked', 'outboxMarkedAt'))
if shard.now < (markedAt or 0) + constants.OUTBOX_KEPT_MS then return 0 end
shard.writeEvenIfFull()
local count = math.min(tonumber(marked) or 0, shard.args.delivered)
local freed = count - (trimmed or 0)
local last = freed > 0 and redis.call('LINDEX', OUTBOX, freed - 1)
if last then
  redis.call('LTRIM', OUTBOX, freed, -1)
  redis.call('HSET', KEYS[1], 'outboxTrimmed', count, 'outboxTrimmedId', string.sub(last, 1, constants.BATCH_ID_LENGTH))
end
redis.call('HSET', KEYS[1], 'outboxMarked', shard.args.delivered, 'outboxMarkedAt', shard.now)
return 1
