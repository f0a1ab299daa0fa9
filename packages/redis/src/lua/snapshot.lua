-- Reads the state and the counters as of one moment.
local members = {}
for _, role in ipairs({ 'worker', 'declined', 'coordinator' }) do
  members[#members + 1] = redis.call('ZRANGEBYSCORE', prefix .. 'members:' .. role, '(' .. now, '+inf')
end
return {
  meta[2], now, redis.call('HGETALL', prefix .. 'counts'), members,
  redis.call('HLEN', prefix .. 'parked'), redis.call('ZCOUNT', prefix .. 'throttled', '(' .. now, '+inf'),
}
