-- The second half of a pass over all shards: takes what it decided, unless a later pass or a new run has begun.
local allowance = require('allowance')
local shard = require('shard')

local args, state = shard.args, shard.state
if tonumber(redis.call('HGET', KEYS[1], 'ballot')) ~= args.ballot or state.run ~= args.run then return 0 end
shard.writeEvenIfFull()
if args.allowance then allowance.set(args.allowance) end
if args.stop and state.stop == '' then state.stop = args.stop end
state.elsewhere = args.elsewhere
if not args.isOver then
  -- Another shard found work, or got some back in a failover, before all had ended.
  state.endedAt = 0
elseif state.endedAt == 0 and state.changes == args.changes then
  state.endedAt, state.aliveAt = shard.now, shard.now
end
shard.saveState()
return 1
