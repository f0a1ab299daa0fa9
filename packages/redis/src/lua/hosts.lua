-- Reads a bounded view of the hosts: one row for each turn, then the throttled and the parked.
local turns = {}
for _, token in ipairs(redis.call('ZRANGEBYSCORE', prefix .. 'leases', '(' .. now, '+inf', 'LIMIT', 0, args.most)) do
  local turn = prefix .. 'turn:' .. token
  local host = redis.call('HGET', turn, 'host')
  local record = cjson.decode(redis.call('HGET', prefix .. 'host-records', host))
  turns[#turns + 1] = { host, redis.call('HLEN', turn) - 3, record.settled }
end
return {
  turns, redis.call('ZRANGEBYSCORE', prefix .. 'throttled', '(' .. now, '+inf', 'LIMIT', 0, args.most),
  redis.call('HRANDFIELD', prefix .. 'parked', args.most),
}
