-- The hosts that need a turn, in a sorted set scored by when. Waking and clearing are gathered into one command each.
local shard = require('shard')

local due = {
  KEY = shard.prefix .. 'due',
  -- A host became due, or the crawl ended. It is complete only after `flush`.
  woke = false,
  -- Hosts that claim later in this script, and so need no waking.
  claiming = {},
}
local woken, cleared = {}, {}

-- Makes a host due now, unless it is due at any time.
function due.wake(name)
  if due.claiming[name] then return end
  woken[#woken + 1] = shard.nowText
  woken[#woken + 1] = name
end

-- Only a claim clears its host, which nothing can have woken before it. So these are written first.
function due.clear(name) cleared[#cleared + 1] = name end

function due.flush()
  shard.callInParts('ZREM', due.KEY, cleared)
  for from = 1, #woken, shard.VALUES_PER_CALL do
    local last = math.min(from + shard.VALUES_PER_CALL - 1, #woken)
    if redis.call('ZADD', due.KEY, 'NX', unpack(woken, from, last)) > 0 then due.woke = true end
  end
  woken, cleared = {}, {}
end

return due
