-- Takes another shard's plan (ARGV[2]) if that is newer, and begins its run if that is a later one.
-- Only the process that stored the seeds gives args.seeds, and so may seal a shard.
local order = require('order')
local run = require('run')
local shard = require('shard')

local args, state = shard.args, shard.state
if args.revision <= state.revision and args.run <= state.run then return 'done' end
if args.run > state.run then
  if run.lacksSeeds(args.seeds or math.huge) then return 'lacks-seeds' end
  if run.unparkSome() then
    order.save()
    return 'again'
  end
  -- Whether a cancel from before the seal is meant for this run is the first shard's to say.
  if not state.sealed then state.stop = args.stop end
  run.begin(args.run, args.deadline)
end
redis.call('SET', shard.prefix .. 'plan', ARGV[2])
state.limits, state.revision = args.limits, math.max(state.revision, args.revision)
order.save()
return 'done'
