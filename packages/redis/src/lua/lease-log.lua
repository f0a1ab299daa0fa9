-- Lets one writer at a time copy the batches from args.from on to the output.
local constants = require('constants')
local log = require('log')
local shard = require('shard')

local args = shard.args
local writer, leaseEnd = unpack(redis.call('HMGET', log.SEGMENTS, 'writer', 'leaseEnd'))
if args.from ~= log.first or (writer and writer ~= args.writer and tonumber(leaseEnd) > shard.now) then return 0 end
-- Writing is what frees a full Redis.
shard.writeEvenIfFull()
redis.call('HSET', log.SEGMENTS, 'writer', args.writer, 'leaseEnd', log.field(shard.now + constants.WRITER_LEASE_MS))
return 1
