-- The shard's copies of robots.txt. Each is the time until which it is fresh, a space and its record.
local shard = require('shard')

local RECORDS, OWNERS = shard.prefix .. 'robots', shard.prefix .. 'robots-owners'
local robots = {}

-- If the record is stale, one live turn at a time gets the right to fetch it.
function robots.lookUp(origin, token)
  local freshUntil, record = string.match(redis.call('HGET', RECORDS, origin) or '0 ', '^(%d+) (.*)')
  local freshMs = math.max(0, freshUntil - shard.now)
  local mine = freshMs == 0
  if mine and redis.call('HSETNX', OWNERS, origin, token) == 0 then
    local owner = redis.call('HGET', OWNERS, origin)
    mine = owner == token or not redis.call('ZSCORE', shard.prefix .. 'leases', owner)
    if mine then redis.call('HSET', OWNERS, origin, token) end
  end
  return { record, freshMs, mine and 1 or 0 }
end

function robots.put(fetched)
  redis.call('HSET', RECORDS, fetched.origin, string.format('%d ', shard.now + fetched.freshMs) .. fetched.record)
  redis.call('HDEL', OWNERS, fetched.origin)
end

-- A robots.txt that could not be fetched is asked for again at the next lookup.
function robots.forgetFailure(origin)
  local stored = redis.call('HGET', RECORDS, origin)
  if stored and not string.find(stored, '"kind":"rules"', 1, true) then redis.call('HDEL', RECORDS, origin) end
end

return robots
