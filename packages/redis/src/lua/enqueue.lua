-- Dedupes and queues in one step, so that no URL is ever seen but not queued.
-- ARGV[2] is the batch's visits. After it, each of args.groups has its hashes and then its entries.
local counts = args.counts
local function count(name, amount)
  if amount ~= 0 then counts[name] = (counts[name] or 0) + amount end
end

local function ranksAfter(group)
  local ranks, entry = {}, firstFrom(group.site, '[' .. group.rank .. '\255', '+')
  while entry do
    ranks[#ranks + 1] = string.sub(entry, 1, 8)
    entry = firstFrom(group.site, '[' .. ranks[#ranks] .. '\255', '+')
  end
  return ranks
end

-- Takes a URL out of the queue if it waits at one of `ranks`, and says at which.
local function takeOut(group, entry, ranks)
  local place = string.match(entry, '^........([^ ]+ [^ ]+)')
  for _, rank in ipairs(ranks) do
    local old = firstFrom(group.site, '[' .. rank .. place .. ' ', '(' .. rank .. place .. '!')
    if old then
      redis.call('ZREM', prefix .. 'queue:' .. group.site, old)
      return rank
    end
  end
end

local function enqueueGroup(group, at)
  local hashes, fresh, members, later = {}, {}, {}, nil
  for i = 1, group.size do hashes[i] = ARGV[at + i] end
  local seen = callInParts('SMISMEMBER', prefix .. 'seen', hashes)
  local room = (group.sitemap or group.rank < '00000100') and math.huge or left(limits.maxFrontier, state.waiting)
  for i = 1, group.size do
    local entry, queued = ARGV[at + group.size + i], false
    if seen[math.ceil(i / 2000)][(i - 1) % 2000 + 1] == 1 then
      later = later or ranksAfter(group)
      queued = #later > 0 and takeOut(group, entry, later)
      -- What was known only as an orphan or an asset is new as a link, whichever came first.
      if group.counted and not (queued and string.byte(queued) ~= string.byte(group.rank)) then count('duplicates', 1) end
    elseif #fresh < room then
      fresh[#fresh + 1] = hashes[i]
      queued = true
    else
      count('dropped', 1)
    end
    if queued then
      members[#members + 1] = '0'
      members[#members + 1] = entry
    end
  end
  callInParts('SADD', prefix .. 'seen', fresh)
  callInParts('ZADD', prefix .. 'queue:' .. group.site, members)
  addWaiting(group.site, #fresh)
  if not group.sitemap then count('known', #fresh) end
  return #members > 0
end

-- Applies the batch's links, roots, visits and counts, and gives the groups that changed a queue.
local function enqueue()
  local at, changed = 2, {}
  for _, group in ipairs(args.groups) do
    if enqueueGroup(group, at) then changed[#changed + 1] = group end
    at = at + 2 * group.size
  end
  callInParts('RPUSH', prefix .. 'roots', args.roots)
  state.rootCount = state.rootCount + #args.roots
  if ARGV[2] ~= '' then redis.call('RPUSH', prefix .. 'visits', ARGV[2]) end
  for name, amount in pairs(counts) do redis.call('HINCRBY', COUNTS, name, amount) end
  return changed
end
