-- The first half of a pass over all shards: reads this one, and promises to take no decision from an earlier pass.
-- Two passes at once could otherwise lend the same pages twice.
local allowance = require('allowance')
local constants = require('constants')
local order = require('order')
local shard = require('shard')

local ballot, trimmed, trimmedId, loans, hasRootCopy =
  unpack(redis.call('HMGET', KEYS[1], 'ballot', 'outboxTrimmed', 'outboxTrimmedId', 'loans', 'hasRootCopy'))
ballot = tonumber(ballot) or 0
if shard.args.ballot > ballot then
  shard.writeEvenIfFull()
  redis.call('HSET', KEYS[1], 'ballot', shard.args.ballot)
end
local newest = redis.call('LINDEX', shard.prefix .. 'outbox', -1)
return {
  ballot, shard.storedState, order.hasDueHosts() and 1 or 0, allowance.former(),
  (trimmed or 0) + redis.call('LLEN', shard.prefix .. 'outbox'),
  newest and string.sub(newest, 1, constants.BATCH_ID_LENGTH) or trimmedId or '',
  redis.call('HGETALL', shard.prefix .. 'inbox'), loans,
  hasRootCopy and redis.call('LLEN', shard.prefix .. 'root-copy') or -1,
}
