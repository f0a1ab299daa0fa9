-- The seen set, at about 10 bytes a URL. Redis keeps a set of up to 512 integers as a plain array, so the URLs are
-- spread over many small sets, the buckets, which are split one at a time as the whole grows (linear hashing).
-- packages/redis/src/digests.ts makes a URL's `member`, a 64-bit integer, and its `spread`, which chooses the bucket.
-- The spread is 8 more bits of the hash, plus GROUPS times the member's last nine digits.
local shard = require('shard')

local state, call, format, sub = shard.state, redis.call, string.format, string.sub
local KEY = shard.prefix .. 'seen:'
local GROUPS = 256
-- The mean. A bucket that is next to be split holds up to twice as many.
local BUCKET_SIZE = 200

local seen = {}
local buckets = state.seenBuckets or GROUPS
-- The next power of two above `buckets`.
local span = 2 ^ select(2, math.frexp(buckets))

local function keyOf(spread)
  local bucket = spread % span
  return format('%s%d', KEY, bucket < buckets and bucket or bucket - span / 2)
end

local function splitNextBucket()
  local old = buckets - span / 2
  local oldKey, group, moved, count = format('%s%d', KEY, old), old % GROUPS, {}, 0
  local members = call('SMEMBERS', oldKey)
  for i = 1, #members do
    if (group + GROUPS * sub(members[i], -9)) % span == buckets then
      count = count + 1
      moved[count] = members[i]
    end
  end
  shard.callInParts('SADD', format('%s%d', KEY, buckets), moved)
  shard.callInParts('SREM', oldKey, moved)
  buckets = buckets + 1
  state.seenBuckets = buckets
  if buckets == span then span = 2 * span end
end

-- Says whether the URL is new.
function seen.add(spread, member)
  if call('SADD', keyOf(spread), member) == 0 then return false end
  local size = (state.seenSize or 0) + 1
  state.seenSize = size
  if size > BUCKET_SIZE * buckets then splitNextBucket() end
  return true
end

function seen.has(spread, member) return call('SISMEMBER', keyOf(spread), member) == 1 end

return seen
