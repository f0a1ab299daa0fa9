-- Puts the segment in ARGV[2] in the place of its batches, but only if the log still begins with them.
local log = require('log')
local shard = require('shard')

local args = shard.args
shard.writeEvenIfFull()
if redis.call('HGET', log.SEGMENTS, 'writer') == args.writer then redis.call('HDEL', log.SEGMENTS, 'writer', 'leaseEnd') end
if args.from ~= log.first or log.idAt(args.to) ~= args.lastId then return 0 end
log.dropBatchesBefore(args.to)
redis.call('HSET', log.SEGMENTS, log.field(args.from), ARGV[2], 'written', log.field(args.to), 'writtenId', args.lastId)
return 1
