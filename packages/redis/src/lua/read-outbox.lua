-- Reads the outbox from args.from on, or from its oldest batch, with the id of the batch before.
-- The last value says that trim-outbox.lua has something to do.
local constants = require('constants')
local shard = require('shard')

local OUTBOX = shard.prefix .. 'outbox'
local trimmed, trimmedId, markedAt = unpack(redis.call('HMGET', KEYS[1], 'outboxTrimmed', 'outboxTrimmedId', 'outboxMarkedAt'))
trimmed, trimmedId = tonumber(trimmed) or 0, trimmedId or ''
local kept = redis.call('LLEN', OUTBOX)
local at = math.min(kept, math.max(0, shard.args.from - trimmed))
local previous = at > 0 and string.sub(redis.call('LINDEX', OUTBOX, at - kept - 1), 1, constants.BATCH_ID_LENGTH) or trimmedId
local batches = at < kept and redis.call('LRANGE', OUTBOX, at, at + shard.args.most - 1) or {}
local isTrimDue = kept > 0 and shard.now >= (markedAt or 0) + constants.OUTBOX_KEPT_MS
return { trimmed + at, previous, batches, trimmed + kept, trimmed, trimmedId, isTrimDue and 1 or 0 }
