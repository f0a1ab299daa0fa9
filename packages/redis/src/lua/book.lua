-- Books a slot no sooner than one interval after the crawl's last, nor than the fastest crawl's after the host's last.
-- rate-limiter-flexible runs it: KEYS[1] is the host's key and the crawl, and the points in ARGV[1] are the crawl's
-- interval in microseconds. It answers {0 booked, 1 early or 2 paused; microseconds to wait}.
local key, crawl = string.match(KEYS[1], '^(.*):([^:]+)$')
local interval, horizon = ARGV[1] / 1000, tonumber(ARGV[4])
local now = ARGV[2] - 1
if now == 0 then
  local time = redis.call('TIME')
  now = time[1] * 1000 + time[2] / 1000
end
local stored = redis.call('HMGET', key, 'slots', 'pausedUntil')
local pausedMs = (stored[2] or 0) - now
if pausedMs > 0 then return { 2, pausedMs * 1000 } end

-- Each crawl's last slot and interval. cmsgpack keeps the fractions of a millisecond, which cjson would round.
local slots = stored[1] and cmsgpack.unpack(stored[1]) or {}
local shortest, last, lastCrawl = interval, -math.huge, crawl
for id, other in pairs(slots) do
  -- A slot far ahead means that the clock was set back.
  if other[1] > now + 1000 then other[1] = now end
  if other[1] > last then last, lastCrawl = other[1], id end
  if id ~= crawl and now - other[1] < 2 * other[2] + 1000 then
    shortest = math.min(shortest, other[2])
  elseif id ~= crawl and now - other[1] > interval then
    slots[id] = nil
  end
end

local slot = math.max(now, last + shortest)
local own = slots[crawl] and slots[crawl][1] + interval or now
-- A crawl that did not have the last slot may book further ahead, so that crawls take turns.
if lastCrawl ~= crawl then horizon = 2 * horizon end
if own > slot then return { 1, math.max(own - slot, slot - now - horizon) * 1000 + 1 } end
if slot > now + horizon then return { 1, (slot - now - 0.8 * horizon) * 1000 } end
slots[crawl] = { slot, interval }
redis.call('HSET', key, 'slots', cmsgpack.pack(slots))
return { 0, (slot - now) * 1000 }
