-- Begins a run on the first shard, under the plan in ARGV[2] and args.limits.
local order = require('order')
local run = require('run')
local shard = require('shard')

local args, state = shard.args, shard.state
-- A call that is repeated because its reply was lost must not lift a cancel that came in between.
if redis.call('HGET', KEYS[1], 'run') == args.runId then return 'done' end
if run.lacksSeeds(args.seeds) then return 'lacks-seeds' end
redis.call('SET', shard.prefix .. 'plan', ARGV[2])
if run.unparkSome() then
  order.save()
  return 'again'
end
redis.call('HSET', KEYS[1], 'run', args.runId)
state.limits, state.revision = args.limits, math.max(state.revision + 1, args.newestRevision + 1, shard.now)
run.begin(state.revision, args.maxTimeMs and shard.now + args.maxTimeMs or 0)
order.save()
return 'done'
