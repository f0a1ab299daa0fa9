-- Replaces the plan with ARGV[3] if it is still ARGV[2], and lets workers know. Answers 0 if another change came first.
local shard = require('shard')

local state = shard.state
if redis.call('GET', shard.prefix .. 'plan') ~= ARGV[2] then return 0 end
redis.call('SET', shard.prefix .. 'plan', ARGV[3])
state.revision, state.limits.hostConcurrency = math.max(state.revision + 1, shard.now), shard.args.hostConcurrency
shard.saveState()
return 1
