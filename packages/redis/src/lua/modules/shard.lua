-- The shard that a script runs on: its state, the named arguments in ARGV[1], and the time. Fails if the crawl is gone.
-- KEYS[1] is the shard's meta key. Every other key is built from it, and so shares its hash tag. KEYS[2] never exists,
-- which makes a Cluster answer TRYAGAIN while the slot is being moved, instead of stopping the script half way.
local constants = require('constants')

local args = cjson.decode(ARGV[1])
local id, stored, format1Id = unpack(redis.call('HMGET', KEYS[1], 'crawl', 'state', 'id'))
if (id or format1Id) ~= args.id then error('CRAWL_GONE') end

local state = cjson.decode(stored)
if format1Id then
  for name, value in pairs(cjson.decode(constants.FORMAT_2_STATE)) do state[name] = value end
  state.hasFormat1Records = true
end

local now = args.now
if not now then
  local time = redis.call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Lua's stack holds 8,000 values.
local VALUES_PER_CALL = 2000
local shard = { args = args, state = state, storedState = stored, now = now, VALUES_PER_CALL = VALUES_PER_CALL }
shard.prefix = string.sub(KEYS[1], 1, -5) .. args.id .. ':'
-- Redis is slow to format a number that is given as an argument.
shard.nowText = string.format('%d', now)

-- A full Redis refuses a script only at its first write, and never a delete.
function shard.writeEvenIfFull() redis.call('DEL', KEYS[2]) end

-- The first save upgrades format 1. Its scripts look for the id under `id`, so from then on they write nothing.
function shard.saveState()
  redis.call('HSET', KEYS[1], 'state', cjson.encode(state))
  if format1Id then
    redis.call('HSET', KEYS[1], 'version', constants.STATE_VERSION, 'crawl', format1Id)
    redis.call('HDEL', KEYS[1], 'id')
  end
end

-- Calls a command with any number of values. Replies that are lists are joined.
function shard.callInParts(command, key, values)
  if #values == 0 then return values end
  if #values <= VALUES_PER_CALL then return redis.call(command, key, unpack(values)) end
  local joined = {}
  for from = 1, #values, VALUES_PER_CALL do
    local reply = redis.call(command, key, unpack(values, from, math.min(from + VALUES_PER_CALL - 1, #values)))
    for i = 1, type(reply) == 'table' and #reply or 0 do joined[from + i - 1] = reply[i] end
  end
  return joined
end

return shard
