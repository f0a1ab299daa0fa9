-- Order and budget, shared by the scripts that move URLs. packages/embedded/src/order.ts is its twin.
local constants = require('constants')
local records = require('records')
local shard = require('shard')

local state, now, prefix = shard.state, shard.now, shard.prefix
local order = {
  DUE = prefix .. 'due', SITES = prefix .. 'sites', WAKING = prefix .. 'waking',
  -- A host became due, or the crawl ended.
  woke = false,
  -- Hosts that claim later in this script, and so need no waking.
  claiming = {},
}

local function left(limit, paid) return limit < 0 and math.huge or math.max(0, limit - paid) end

function order.budget()
  local maxPages = state.limits.maxPages
  return left(maxPages >= 0 and state.shards > 1 and state.allowance or maxPages, state.paid)
end

function order.siteBudget(site) return left(state.limits.maxPagesPerSite, site.paid) end

-- --depth holds back linked pages (tier 0) and orphans (tier 2).
function order.isTooDeep(rank)
  local depth, tier = state.limits.depth, string.sub(rank, 1, 1)
  return depth >= 0 and (tier == '0' or tier == '2') and tonumber(string.sub(rank, 2, 6), 16) > depth
end

function order.countFetchable(site)
  local fetchable = math.min(order.siteBudget(site), math.max(0, site.waiting - site.tooDeep))
  state.fetchable, site.fetchable = state.fetchable + fetchable - site.fetchable, fetchable
end

function order.countTooDeep(site)
  site.tooDeep = 0
  if state.limits.depth < 0 or state.limits.depth >= constants.NO_DEPTH then return end
  for tier = 0, 2, 2 do
    local first = string.format('[%d%05x', tier, state.limits.depth + 1)
    site.tooDeep = site.tooDeep + redis.call('ZLEXCOUNT', prefix .. 'queue:' .. site.name, first, '(' .. (tier + 1))
  end
end

function order.save()
  for _, record in ipairs(records.loaded) do order.countFetchable(record) end
  records.save()
  shard.saveState()
end

function order.addBusy(site, count)
  site.busy, state.busy = site.busy + count, state.busy + count
end

function order.addHeld(site, host, count)
  host.held = host.held + count
  if not host.parked then order.addBusy(site, count) end
end

function order.addWaiting(site, count)
  if count == 0 then return end
  if site.waiting == 0 then redis.call('ZADD', order.SITES, '0', site.name) end
  site.waiting, state.waiting = site.waiting + count, state.waiting + count
  if site.waiting > 0 then return end
  redis.call('ZREM', order.SITES, site.name)
  site.tooDeep = 0
end

function order.firstEntry(siteName, from, to)
  return redis.call('ZRANGEBYLEX', prefix .. 'queue:' .. siteName, from, to, 'LIMIT', '0', '1')[1]
end

-- The rank and host of a site's first entry from `from` on that is within --depth and not parked.
function order.head(site, from)
  while site.waiting > 0 do
    local entry = order.firstEntry(site.name, '[' .. from, '+')
    if not entry then return nil end
    local rank, host = string.match(entry, '^(........)([^ ]+)')
    if order.isTooDeep(rank) then
      from = tostring(string.sub(rank, 1, 1) + 1)
    elseif site.parkedHosts > 0 and records.get(host).parked then
      from = rank .. host .. '!'
    else
      return rank, host
    end
  end
end

-- A step starts when the one before is settled; with --order fast, only a tier does.
function order.isOpen(site, rank)
  return site.busy == 0 or rank <= site.step or (state.limits.fast and string.byte(rank) == string.byte(site.step))
end

-- The rank that a site may claim now, and its first host.
function order.openStep(site)
  local rank, host = order.head(site, '')
  if rank and order.isOpen(site, rank) then return rank, host end
end

function order.wakeHost(name)
  if not order.claiming[name] and redis.call('ZADD', order.DUE, 'NX', shard.nowText, name) == 1 then order.woke = true end
end

-- Wakes the hosts of a site's open step, from the position `from` on if that lies in the step.
function order.wakeSite(site, from)
  local step, host = order.openStep(site)
  if not step then return end
  if order.siteBudget(site) == 0 then
    if site.busy == 0 then state.siteBudgetSpent = true end
    return
  end
  -- With no budget, a site's hosts would wake each other for ever.
  if order.budget() == 0 then
    state.starved = true
    return
  end
  local rank = step
  if from and string.sub(from, 1, #step) == step then rank, host = order.head(site, from) end
  for _ = 1, constants.HOSTS_WOKEN_AT_ONCE do
    if rank ~= step then return end
    order.wakeHost(host)
    if site.waiting == 1 then return end
    rank, host = order.head(site, step .. host .. '!')
  end
  if rank ~= step then return end
  site.wakeFrom, order.woke = step .. host, true
  redis.call('ZADD', order.WAKING, '0', site.name)
end

function order.hasDueHosts() return redis.call('EXISTS', order.DUE, order.WAKING) > 0 end

function order.checkTime()
  if state.stop == '' and state.deadline > 0 and now >= state.deadline then state.stop = 'max-time' end
end

-- One of several shards cannot know that no more links will come, so their end is decided in balance.lua.
function order.checkEnd()
  if state.shards > 1 or state.endedAt > 0 or state.leased > 0 then return end
  local drained = state.sealed and state.busy == 0
    and (order.budget() == 0 or not (state.starved or state.rescanning or order.hasDueHosts()))
  if drained or state.stop ~= '' then
    state.endedAt, state.aliveAt, order.woke = now, now, true
  end
end

return order
