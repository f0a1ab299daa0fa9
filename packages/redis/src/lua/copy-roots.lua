-- Appends args.roots to the copy of another shard's roots, if that has args.from of them. Gives how many it then has.
local shard = require('shard')

local args, key = shard.args, shard.prefix .. 'root-copy'
if redis.call('LLEN', key) == args.from then
  shard.writeEvenIfFull()
  shard.callInParts('RPUSH', key, args.roots)
  if args.isLast then redis.call('HSET', KEYS[1], 'hasRootCopy', '1') end
end
return redis.call('LLEN', key)
