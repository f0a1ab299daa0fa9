-- Dedupes and queues in one step, so that no URL is ever seen but not queued.
-- ARGV[2] is the batch's visits and ARGV[3] its links to other shards. incoming.lua reads the rest.
-- packages/embedded/src/enqueue.ts is its twin.
local blocks = require('blocks')
local constants = require('constants')
local due = require('due')
local incoming = require('incoming')
local order = require('order')
local queue = require('queue')
local records = require('records')
local seen = require('seen')
local shard = require('shard')

local args, state, prefix = shard.args, shard.state, shard.prefix
local enqueue = {}

local function count(name, amount)
  if amount ~= 0 then args.counts[name] = (args.counts[name] or 0) + amount end
end

local function ranksAfter(group)
  if records.peek(group.site) == 0 then return {} end
  local ranks, entry = {}, queue.firstBlock(group.site, '[' .. group.rank .. '\255', '+')
  while entry do
    ranks[#ranks + 1] = string.sub(entry, 1, #group.rank)
    entry = queue.firstBlock(group.site, '[' .. ranks[#ranks] .. '\255', '+')
  end
  return ranks
end

-- Takes a URL out of the queue if it waits at one of `ranks`, and says at which.
local function takeOut(group, index, ranks)
  local site = records.get(group.site)
  local entry, mark = incoming.unpacked(group).entries[index], incoming.marks(group, index, index)
  for _, rank in ipairs(ranks) do
    if blocks.takeOut(site, rank, entry, mark) then
      if queue.isTooDeep(rank) then site.tooDeep = site.tooDeep - 1 end
      return rank
    end
  end
end

-- Sitemaps use none of the page budget, so they have a limit of their own.
local function roomForSitemaps(site)
  local most = constants.MAX_SITEMAPS
  for _, pages in ipairs({ state.limits.maxPages, state.limits.maxPagesPerSite }) do
    if pages >= 0 then most = math.min(most, constants.SPARE_SITEMAPS + pages) end
  end
  return most - tonumber(redis.call('HGET', prefix .. 'sitemaps', site) or 0)
end

-- URLs that --depth or their site's page limit keep from being fetched have a room of their own, of the same size.
local function roomFor(group)
  local most = state.limits.maxFrontier
  if group.sitemap then return roomForSitemaps(group.site) end
  if most < 0 or group.rank < constants.FIRST_RANK_PAST_SEEDS then return math.huge end
  local site, elsewhere = records.get(group.site), state.elsewhere or { waiting = 0, fetchable = 0 }
  order.countFetchable(site)
  local fetchable = state.fetchable + elsewhere.fetchable
  local wanted = queue.isTooDeep(group.rank) and 0 or order.siteBudget(site) - site.fetchable
  local room = math.max(0, most - fetchable)
  if room < wanted then return room end
  return wanted + math.max(0, most - (state.waiting + elsewhere.waiting - fetchable))
end

local function enqueueGroup(group)
  local room, fresh, queuedCount, isLeftOut, later = roomFor(group), 0, 0, {}, nil
  for nth = 1, group.size do
    local index, spread, member = incoming.link(group, nth)
    local queued = false
    if fresh < room and seen.add(spread, member) then
      fresh, queued = fresh + 1, true
    elseif fresh < room or seen.has(spread, member) then
      later = later or ranksAfter(group)
      queued = #later > 0 and takeOut(group, index, later)
      -- What was known only as an orphan or an asset is new as a link, whichever came first.
      local isNewAsLink = queued and string.byte(queued) ~= string.byte(group.rank)
      if not (group.uncounted or isNewAsLink) then count('duplicates', 1) end
    else
      count(group.sitemap and 'sitemaps:cut' or 'dropped', 1)
    end
    if queued then queuedCount = queuedCount + 1 else isLeftOut[index] = true end
  end
  if queuedCount == 0 then return false end

  local site = records.get(group.site)
  blocks.add(site, group, queuedCount, isLeftOut)
  order.addWaiting(site, fresh)
  queue.noteEntries(site, group.rank, group.host)
  if queue.isTooDeep(group.rank) then site.tooDeep = site.tooDeep + queuedCount end
  order.countFetchable(site)
  if group.sitemap then redis.call('HINCRBY', prefix .. 'sitemaps', group.site, fresh) else count('known', fresh) end
  return true
end

-- Applies the batch's links, roots, visits and counts, and gives the groups that changed a queue.
function enqueue.apply()
  local groups, sites, changed = incoming.groups(), {}, {}
  for i, group in ipairs(groups) do sites[i] = group.site end
  records.prefetch(sites)
  for _, group in ipairs(groups) do
    if enqueueGroup(group) then changed[#changed + 1] = group end
  end
  shard.callInParts('RPUSH', prefix .. 'roots', args.roots)
  state.rootCount = state.rootCount + #args.roots
  if ARGV[2] ~= '' then redis.call('RPUSH', prefix .. 'visits', ARGV[2]) end
  if ARGV[3] ~= '' then redis.call('RPUSH', prefix .. 'outbox', ARGV[3]) end
  for name, amount in pairs(args.counts) do redis.call('HINCRBY', prefix .. 'counts', name, string.format('%d', amount)) end
  if state.shards > 1 then state.changes = state.changes + 1 end
  return changed
end

-- Wakes the hosts that can claim what `groups` added, and the next step of those `sites` that have settled one.
function enqueue.wake(groups, sites)
  for _, group in ipairs(groups) do
    local site = records.get(group.site)
    sites[#sites + 1] = site
    if site.busy > 0 and order.isOpen(site, group.rank) then due.wake(group.host) end
  end
  local woken = {}
  for _, site in ipairs(sites) do
    if site.busy == 0 and not woken[site] then order.wakeSite(site) end
    woken[site] = true
  end
end

return enqueue
