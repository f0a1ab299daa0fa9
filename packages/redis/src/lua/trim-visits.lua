-- Frees the first args.count batches, but only if they are the ones that the caller has saved.
local shard = require('shard')

local args, state = shard.args, shard.state
local visits, freed = shard.prefix .. 'visits', args.count - state.trimmed
if freed <= 0 or string.sub(redis.call('LINDEX', visits, freed - 1) or '', 1, #args.lastId) ~= args.lastId then return 0 end
redis.call('LTRIM', visits, freed, -1)
state.trimmed, state.trimmedId, state.trimmedTo = args.count, args.lastId, args.folder
shard.saveState()
return 1
