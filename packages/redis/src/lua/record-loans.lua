-- Keeps what every shard may hold of the page budget, unless a later pass or a new run has begun.
local shard = require('shard')

local args = shard.args
if tonumber(redis.call('HGET', KEYS[1], 'ballot')) ~= args.ballot or shard.state.run ~= args.run then return 0 end
shard.writeEvenIfFull()
redis.call('HSET', KEYS[1], 'loans', args.loans)
return 1
