-- Reads the state and the counters as of one moment.
local function heldUp()
  if limits.fast or redis.call('ZCARD', LEASES) > args.fewTurns then return {} end
  for _, token in ipairs(redis.call('ZRANGEBYSCORE', LEASES, '(' .. now, '+inf')) do
    local turn = prefix .. 'turn:' .. token
    local name, fields = redis.call('HGET', turn, 'site'), redis.call('HGETALL', turn)
    local site, rank = siteNamed(name), head(name, '-')
    for i = 1, (rank and not isOpen(site, rank)) and #fields or 0, 2 do
      local claimedAt = tonumber(string.match(fields[i], '%d+$'))
      if claimedAt and now - claimedAt >= args.slowMs then return { name, fields[i + 1], site.busy, site.waiting } end
    end
  end
  return {}
end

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
  redis.call('HLEN', prefix .. 'parked'), redis.call('ZCOUNT', prefix .. 'throttled', '(' .. now, '+inf'), heldUp(),
}
