-- Extends the leases of the turns in args.tokens. XX adds no member, so a turn that was lost stays lost.
local constants = require('constants')
local leases = require('leases')
local shard = require('shard')

shard.writeEvenIfFull()
for _, token in ipairs(shard.args.tokens) do redis.call('ZADD', leases.KEY, 'XX', shard.now + constants.LEASE_MS, token) end
return 1
