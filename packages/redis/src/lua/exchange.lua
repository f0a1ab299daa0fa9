-- Settles a batch and claims the next, whole or not at all. A stale or repeated call changes nothing.
local turn, again = prefix .. 'turn:' .. args.token, prefix .. 'again:' .. args.host
local FIXED_FIELDS = 3

local function reply(fields, leases)
  fields.stopped = not state.sealed or state.stop ~= '' or state.endedAt > 0
  fields.ended, fields.revision, fields.rootCount = state.endedAt > 0, state.revision, state.rootCount
  return { cjson.encode(fields), leases }
end

local sequence = tonumber(redis.call('HGET', turn, 'sequence')) or 0
if sequence ~= args.sequence - 1 then return reply({ result = sequence == args.sequence and 'repeated' or 'lost' }, {}) end

-- A late copy of a turn's first call opens it again after it has expired, with other leases.
local ids, finished = args.finished, #args.finished
for _, retry in ipairs(args.again) do ids[#ids + 1] = retry.id end
for _, part in ipairs(callInParts('HMGET', turn, ids)) do
  for _, lease in ipairs(part) do
    if not lease then return reply({ result = 'lost' }, {}) end
  end
end

-- A full Redis still takes what was fetched, and leases no more. Else each stop would cost those URLs a lease.
local renewed = redis.pcall('ZADD', LEASES, now + args.leaseMs, args.token)
if type(renewed) == 'table' then
  if sequence == 0 or not string.find(renewed.err, 'OOM') then return renewed end
  writeEvenIfFull()
  redis.call('ZADD', LEASES, now + args.leaseMs, args.token)
  args.want = 0
end
local site, host = siteNamed(args.site), hostNamed(args.host)
if sequence == 0 then host.turns = host.turns + 1 end

local function settle()
  local members = {}
  for _, retry in ipairs(args.again) do
    members[#members + 1] = retry.afterMs > 0 and now + retry.afterMs or 0
    members[#members + 1] = retry.losses .. ' ' .. retry.entry
  end
  callInParts('HDEL', turn, ids)
  callInParts('ZADD', again, members)
  state.leased = state.leased - #ids
  addHeld(site, host, -finished)
  host.settled = host.settled + finished
  site.paid, state.paid = site.paid - args.refunds, state.paid - args.refunds
  if finished > 0 then state.progressAt = now end
  if args.release then handBack(args.token, args.host, 0) end
end

local function noteHealth()
  if args.answered and not host.answered then host.answered, state.answeredHosts = true, state.answeredHosts + 1 end
  if args.hasCookies then site.hasCookies = true end
  if args.throttledMs then redis.call('ZADD', prefix .. 'throttled', now + args.throttledMs, args.host) end
  if args.park and not host.parked then
    addBusy(site, -host.held)
    host.parked, site.parked = true, site.parked + 1
    redis.call('HSET', prefix .. 'parked', args.host, args.site)
  end
end

local leases = {}

-- Says whether to stop here: more are due, or one must be leased alone.
local function claimAgain(want, holds)
  local due = redis.call('ZRANGEBYSCORE', again, '-inf', now, 'LIMIT', 0, want + 1)
  local alone = false
  for i = 1, math.min(want, #due) do
    alone = tonumber(string.match(due[i], '^%d+')) >= args.lossesUntilAlone
    if not alone or holds + #leases == 0 then leases[#leases + 1] = due[i] end
    if alone then break end
  end
  callInParts('ZREM', again, leases)
  return alone or #due > #leases
end

local function claimNew(want)
  local rank = openStep(args.site)
  if not rank then return false end
  local queue, first = prefix .. 'queue:' .. args.site, '[' .. rank .. args.host .. ' '
  local budget = math.min(left(limits.maxPages, state.paid), left(limits.maxPagesPerSite, site.paid))
  -- What the site's earlier hosts will need is kept for them, so that a limit always falls on the same URLs.
  if budget < site.waiting and site.parked == 0 then
    budget = math.max(0, budget - redis.call('ZLEXCOUNT', queue, '[' .. rank, first))
  end
  local entries = redis.call('ZRANGEBYLEX', queue, first, '(' .. rank .. args.host .. '!', 'LIMIT', 0, want + 1)
  local taken = math.min(want, budget, #entries)
  if taken > 0 then
    redis.call('ZREMRANGEBYLEX', queue, first, '[' .. entries[taken])
    for i = 1, taken do leases[#leases + 1] = '0 ' .. entries[i] end
    site.step, site.paid, state.paid = rank, site.paid + taken, state.paid + taken
    addWaiting(args.site, -taken)
    addHeld(site, host, taken)
  end
  -- If a refund brings budget back, every site is looked at again.
  if taken < #entries and left(limits.maxPages, state.paid) == 0 then state.rescanning, state.rescanned = true, '' end
  if limits.fast and taken > 0 and taken == #entries then
    -- No settle will open the next step, so this claim does.
    wakeSite(args.site)
    return claimNew(want - taken)
  end
  return taken < math.min(budget, #entries)
end

settle()
noteHealth()
for _, group in ipairs(enqueue()) do
  local target = siteNamed(group.site)
  if target.busy > 0 and isOpen(target, group.rank) then wakeHost(group.host) end
end
for name, touched in pairs(sites) do
  if touched.busy == 0 then wakeSite(name) end
end

checkTime()
local holds = math.max(0, redis.call('HLEN', turn) - FIXED_FIELDS)
local want = (state.sealed and state.stop == '' and state.endedAt == 0) and args.want or 0
local more = not host.parked and (claimAgain(want, holds) or claimNew(want - #leases))
local retryAt = not host.parked and tonumber(redis.call('ZRANGE', again, 0, 0, 'WITHSCORES')[2])
local closed = holds + #leases == 0
state.leased = state.leased + #leases

if closed then
  closeTurn(args.token, host)
else
  local fields = { 'sequence', args.sequence, 'host', args.host, 'site', args.site }
  for i, lease in ipairs(leases) do
    fields[#fields + 1] = string.format('%d.%d.%d', args.sequence, i, now)
    fields[#fields + 1] = lease
  end
  callInParts('HSET', turn, fields)
end

if closed and (more or retryAt) then
  redis.call('ZADD', DUE, math.max(more and now or retryAt, now + (args.restMs or 0)), args.host)
  woke = true
elseif more then
  -- A first turn makes its host due at once, so that other workers are offered a share of it.
  local added = redis.call('ZADD', DUE, sequence == 0 and host.turns == 1 and 'LT' or 'NX', 'CH', now, args.host)
  if added == 1 and host.turns < state.lanes then woke = true end
else
  redis.call('ZREM', DUE, args.host)
end
checkEnd()
save()

return reply({
  result = 'applied', now = now, closed = closed, more = more, sweep = woke, answered = host.answered, counts = counts,
  hasCookies = site.hasCookies, retryInMs = retryAt and math.max(0, retryAt - now) or -1,
}, leases)
