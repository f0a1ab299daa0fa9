-- The shard's copies of robots.txt. Each is the time until which it is fresh, a space and its record.
local shard = require('shard')

local RECORDS, OWNERS = shard.prefix .. 'robots', shard.prefix .. 'robots-owners'
local robots = {}

-- Gives {record, freshMs, mine} for each of `origins`, which differ. If a record is stale, one live turn at a time gets
-- the right to fetch it: here the one whose token is at the same place in `tokens`.
function robots.lookUp(origins, tokens)
  local stored, owners = shard.callInParts('HMGET', RECORDS, origins), shard.callInParts('HMGET', OWNERS, origins)
  local lookups, newOwners = {}, {}
  for i, origin in ipairs(origins) do
    local freshUntil, record = string.match(stored[i] or '0 ', '^(%d+) (.*)')
    local freshMs, owner = math.max(0, freshUntil - shard.now), owners[i]
    local mine = freshMs == 0
      and (not owner or owner == tokens[i] or not redis.call('ZSCORE', shard.prefix .. 'leases', owner))
    if mine then
      newOwners[#newOwners + 1] = origin
      newOwners[#newOwners + 1] = tokens[i]
    end
    lookups[i] = { record, freshMs, mine and 1 or 0 }
  end
  shard.callInParts('HSET', OWNERS, newOwners)
  return lookups
end

function robots.put(fetchedFiles)
  local fields, origins = {}, {}
  for i, fetched in ipairs(fetchedFiles) do
    origins[i], fields[2 * i - 1] = fetched.origin, fetched.origin
    fields[2 * i] = string.format('%d ', shard.now + fetched.freshMs) .. fetched.record
  end
  shard.callInParts('HSET', RECORDS, fields)
  shard.callInParts('HDEL', OWNERS, origins)
end

-- A robots.txt that could not be fetched is asked for again at the next lookup.
function robots.forgetFailure(origin)
  local stored = redis.call('HGET', RECORDS, origin)
  if stored and not string.find(stored, '"kind":"rules"', 1, true) then redis.call('HDEL', RECORDS, origin) end
end

return robots
