-- Reads the state and the plan as of one moment, and how many seeds the shard holds.
local shard = require('shard')

local known = redis.call('HGET', shard.prefix .. 'counts', 'known')
local seeds = shard.state.sealed and redis.call('HGET', KEYS[1], 'seeds') or known
return { shard.storedState, redis.call('GET', shard.prefix .. 'plan'), tonumber(seeds) or 0 }
