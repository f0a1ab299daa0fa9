-- Reads the state and the counters as of one moment.
local members = {}
for _, role in ipairs({ 'worker', 'declined', 'coordinator' }) do
  local alive = {}
  for i, id in ipairs(redis.call('ZRANGEBYSCORE', prefix .. 'members:' .. role, '(' .. now, '+inf')) do
    alive[i] = { id, redis.call('HGET', prefix .. 'faults:' .. role, id) }
  end
  members[#members + 1] = alive
end
return {
  meta[2], now, redis.call('HGETALL', prefix .. 'counts'), members,
  redis.call('HLEN', prefix .. 'parked'), redis.call('ZCOUNT', prefix .. 'throttled', '(' .. now, '+inf'),
}
