-- Sets one holder's permits on a host, never past its crawl's limit or the highest of all crawls' limits.
-- packages/embedded/src/pacer.ts is its twin.
local args = cjson.decode(ARGV[1])
local time = redis.call('TIME')
local now = args.now or time[1] * 1000 + math.floor(time[2] / 1000)
local stored = redis.call('HMGET', KEYS[1], 'holders', 'health')
local holders = stored[1] and cjson.decode(stored[1]) or {}
local mine = holders[args.holder]
local since = mine and mine.permits == 0 and mine.since or now
holders[args.holder] = nil

local highest, peers, ownPeers = args.limit, 0, 0
for id, other in pairs(holders) do
  if other.expires <= now then
    holders[id] = nil
  else
    highest, peers = math.max(highest, other.limit), peers + 1
    if other.crawl == args.crawl then ownPeers = ownPeers + 1 end
  end
end

-- Each holder is owed an equal share if it wants one, and one permit if it has long had none.
local function owed(other, share)
  local starving = other.permits == 0 and now - other.since >= args.starvingMs and other.since < since
  return math.max(other.permits, math.min(other.want, math.max(share, starving and 1 or 0)))
end

local ownRoom, crawls = args.limit, {}
for _, other in pairs(holders) do
  if other.crawl == args.crawl then ownRoom = ownRoom - owed(other, math.floor(args.limit / (ownPeers + 1))) end
  local crawl = crawls[other.crawl] or { owed = 0, permits = 0, limit = other.limit }
  crawl.owed, crawl.permits = crawl.owed + owed(other, math.floor(highest / (peers + 1))), crawl.permits + other.permits
  crawls[other.crawl] = crawl
end
local hostRoom = highest
for _, crawl in pairs(crawls) do hostRoom = hostRoom - math.max(crawl.permits, math.min(crawl.owed, crawl.limit)) end

local permits = math.max(0, math.min(args.want, ownRoom, hostRoom))
if args.want > 0 or args.held > 0 then
  holders[args.holder] = {
    crawl = args.crawl, limit = args.limit, want = args.want, since = since,
    permits = math.max(permits, args.held), expires = now + args.permitMs,
  }
end
redis.call('HSET', KEYS[1], 'holders', cjson.encode(holders))
redis.call('PEXPIRE', KEYS[1], args.keepMs)
return { permits, now, stored[2] or '' }
