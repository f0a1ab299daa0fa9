-- Order and budget, shared by the scripts that move URLs. packages/embedded/src/order.ts is its twin.
local DUE, LEASES, SITES, COUNTS = prefix .. 'due', prefix .. 'leases', prefix .. 'sites', prefix .. 'counts'
local limits = state.limits
local woke = false

-- Lua's stack holds 8,000 values.
local function callInParts(command, key, values)
  local replies = {}
  for from = 1, #values, 2000 do
    replies[#replies + 1] = redis.call(command, key, unpack(values, from, math.min(from + 1999, #values)))
  end
  return replies
end

local sites, hosts = {}, {}

local function siteNamed(name)
  if not sites[name] then
    local stored = redis.call('HGET', prefix .. 'site-records', name)
    sites[name] = stored and cjson.decode(stored) or { step = '', busy = 0, paid = 0, waiting = 0, parked = 0 }
  end
  return sites[name]
end

local function hostNamed(name)
  if not hosts[name] then
    local stored = redis.call('HGET', prefix .. 'host-records', name)
    hosts[name] = stored and cjson.decode(stored) or { held = 0, turns = 0, settled = 0, answered = false, parked = false }
  end
  return hosts[name]
end

local function save()
  for name, site in pairs(sites) do redis.call('HSET', prefix .. 'site-records', name, cjson.encode(site)) end
  for name, host in pairs(hosts) do redis.call('HSET', prefix .. 'host-records', name, cjson.encode(host)) end
  saveState()
end

local function addBusy(site, count)
  site.busy = site.busy + count
  state.busy = state.busy + count
end

local function addHeld(site, host, count)
  host.held = host.held + count
  if not host.parked then addBusy(site, count) end
end

local function addWaiting(siteName, count)
  if count == 0 then return end
  local site = siteNamed(siteName)
  if site.waiting == 0 then redis.call('ZADD', SITES, 0, siteName) end
  site.waiting = site.waiting + count
  state.waiting = state.waiting + count
  if site.waiting == 0 then redis.call('ZREM', SITES, siteName) end
end

local function left(limit, paid) return limit < 0 and math.huge or math.max(0, limit - paid) end

local function firstFrom(siteName, from, to)
  return redis.call('ZRANGEBYLEX', prefix .. 'queue:' .. siteName, from, to, 'LIMIT', 0, 1)[1]
end

-- The rank and host of a site's first entry from `from` on that is within --depth and not parked.
local function head(siteName, from)
  while true do
    local entry = firstFrom(siteName, from, '+')
    if not entry then return nil end
    local rank, host = string.match(entry, '^(........)([^ ]+)')
    local tier = tonumber(string.sub(rank, 1, 1))
    if (tier == 0 or tier == 2) and limits.depth >= 0 and tonumber(string.sub(rank, 2, 6), 16) > limits.depth then
      from = '[' .. (tier + 1)
    elseif siteNamed(siteName).parked > 0 and hostNamed(host).parked then
      from = '[' .. rank .. host .. '!'
    else
      return rank, host
    end
  end
end

local function wakeHost(name)
  if name ~= args.host and redis.call('ZADD', DUE, 'NX', now, name) == 1 then woke = true end
end

-- A step starts when the one before is settled; with --order fast, only a tier does.
local function isOpen(site, rank)
  return site.busy == 0 or rank <= site.step or (limits.fast and string.byte(rank) == string.byte(site.step))
end

-- The rank that a site may claim now.
local function openStep(name)
  local site = siteNamed(name)
  if site.waiting == 0 then return nil end
  local rank, host = head(name, '-')
  if rank and isOpen(site, rank) then return rank, host end
end

local function wakeSite(name)
  local site = siteNamed(name)
  local step, host = openStep(name)
  if not step then return end
  if left(limits.maxPagesPerSite, site.paid) == 0 then
    if site.busy == 0 then state.siteBudgetSpent = true end
    return
  end
  -- With no budget, a site's hosts would wake each other for ever. If a refund brings some back, sweeps look again.
  if left(limits.maxPages, state.paid) == 0 then
    state.rescanning, state.rescanned = true, ''
    return
  end
  local rank = step
  while rank == step do
    wakeHost(host)
    rank, host = head(name, '[' .. step .. host .. '!')
  end
end

-- Puts a turn's remaining leases back, still paid. A lease's value is its number of losses, a space and its entry.
local function handBack(token, hostName, loss)
  local turn = prefix .. 'turn:' .. token
  local fields, ids, members = redis.call('HGETALL', turn), {}, {}
  for i = 1, #fields, 2 do
    if string.find(fields[i], '^%d') then
      local losses, entry = string.match(fields[i + 1], '^(%d+)(.*)')
      ids[#ids + 1] = fields[i]
      members[#members + 1] = 0
      members[#members + 1] = (losses + loss) .. entry
    end
  end
  callInParts('HDEL', turn, ids)
  callInParts('ZADD', prefix .. 'again:' .. hostName, members)
  state.leased = state.leased - #ids
  return #ids
end

local function closeTurn(token, host)
  redis.call('DEL', prefix .. 'turn:' .. token)
  redis.call('ZREM', LEASES, token)
  host.turns = host.turns - 1
end

local function checkTime()
  if state.stop == '' and state.deadline > 0 and now >= state.deadline then state.stop = 'max-time' end
end

local function checkEnd()
  if state.endedAt > 0 or state.leased > 0 then return end
  local drained = state.sealed and state.busy == 0
    and (left(limits.maxPages, state.paid) == 0 or (not state.rescanning and redis.call('ZCARD', DUE) == 0))
  if drained or state.stop ~= '' then
    state.endedAt, state.aliveAt = now, now
    woke = true
  end
end
