-- Reads batches from args.from on, with the id of the one before, by which a reader sees that the log was rewound.
local constants = require('constants')
local shard = require('shard')

local args, state = shard.args, shard.state
local visits, at = shard.prefix .. 'visits', args.from - state.trimmed
local previous, batches = at == 0 and state.trimmedId or '', {}
if at > 0 then previous = string.sub(redis.call('LINDEX', visits, at - 1) or '', 1, constants.BATCH_ID_LENGTH) end
if at >= 0 and args.most > 0 then batches = redis.call('LRANGE', visits, at, at + args.most - 1) end
return { previous, batches, state.trimmed + redis.call('LLEN', visits), state.trimmed, state.trimmedTo }
