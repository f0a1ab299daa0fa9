-- Reads a bounded view of the hosts: one row for each turn, then the throttled and the parked.
local leases = require('leases')
local records = require('records')
local shard = require('shard')

local future, most = '(' .. shard.nowText, shard.args.most
local turns = {}
for _, token in ipairs(redis.call('ZRANGEBYSCORE', leases.KEY, future, '+inf', 'LIMIT', 0, most)) do
  local host = records.get(redis.call('HGET', leases.turnKey(token), 'host'))
  turns[#turns + 1] = { host.name, leases.count(token), host.settled }
end
return {
  turns, redis.call('ZRANGEBYSCORE', shard.prefix .. 'throttled', future, '+inf', 'LIMIT', 0, most),
  redis.call('HRANDFIELD', shard.prefix .. 'parked', most),
}
