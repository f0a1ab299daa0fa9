-- Takes back expired leases, names the hosts that need a turn, and decides whether the crawl has ended.
if state.endedAt > 0 then return { -1, 0, 1, {}, 0 } end
local members, faults = prefix .. 'members:' .. args.role, prefix .. 'faults:' .. args.role
redis.call('ZADD', members, now + args.memberMs, args.member)
if args.fault then redis.call('HSET', faults, args.member, args.fault) else redis.call('HDEL', faults, args.member) end
for _, id in ipairs(redis.call('ZRANGEBYSCORE', members, '-inf', now)) do
  redis.call('ZREM', members, id)
  redis.call('HDEL', faults, id)
end
state.aliveAt = now
checkTime()

local expired = 0
-- Workers count the leases that they take back, so others do it only to let a stopped crawl end.
if args.role == 'worker' or state.stop ~= '' then
  for _, token in ipairs(redis.call('ZRANGEBYSCORE', LEASES, '-inf', now, 'LIMIT', 0, 1000)) do
    local name = redis.call('HGET', prefix .. 'turn:' .. token, 'host')
    local host = hostNamed(name)
    expired = expired + handBack(token, name, 1)
    closeTurn(token, host)
    if not host.parked then redis.call('ZADD', DUE, now, name) end
  end
end

local running = state.sealed and state.stop == ''
local rescanning = running and state.rescanning and left(limits.maxPages, state.paid) > 0
if rescanning then
  local names = redis.call('ZRANGEBYLEX', SITES, '(' .. state.rescanned, '+', 'LIMIT', 0, 500)
  for _, name in ipairs(names) do wakeSite(name) end
  state.rescanning, state.rescanned = #names == 500, names[#names] or ''
end

local workers = redis.call('ZCOUNT', prefix .. 'members:worker', '(' .. now, '+inf')
state.peakWorkers = math.max(state.peakWorkers, workers)
-- With plenty of hosts to go round, no worker needs a share of another's.
state.lanes = redis.call('ZCARD', DUE) > 8 * workers and 1 or math.max(1, math.min(workers, limits.hostConcurrency))

local offers, nextAt = {}, math.huge
if running then
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', DUE, '-inf', now, 'LIMIT', 0, args.room)) do
    local turns = hostNamed(name).turns
    -- A host without a turn gets one; that turn asks for the other lanes if there is enough to share.
    local wanted = turns == 0 and 1 or state.lanes - turns
    for _ = 1, wanted do offers[#offers + 1] = name end
    redis.call('ZADD', DUE, now + (turns == 0 and args.offerMs or 1000), name)
  end
  nextAt = tonumber(redis.call('ZRANGE', DUE, 0, 0, 'WITHSCORES')[2]) or math.huge
  if rescanning and state.rescanning then nextAt = now end
  if state.deadline > 0 then nextAt = math.min(nextAt, state.deadline) end
end
redis.call('ZREMRANGEBYSCORE', prefix .. 'throttled', '-inf', now)
checkEnd()
save()
return { nextAt == math.huge and -1 or math.max(0, nextAt - now), expired, state.endedAt > 0 and 1 or 0, offers, state.lanes }
