-- A turn's leases. Its hash holds `sequence`, `host` and `site`, and under each lease's id its number of losses, a
-- space and its entry. The sorted set KEY holds each turn's token, scored by when it expires.
local shard = require('shard')

local leases = { KEY = shard.prefix .. 'leases' }

function leases.turnKey(token) return shard.prefix .. 'turn:' .. token end

function leases.againKey(host) return shard.prefix .. 'again:' .. host.name end

function leases.count(token) return math.max(0, redis.call('HLEN', leases.turnKey(token)) - 3) end

-- Puts a turn's remaining leases back, still paid, and says how many.
function leases.handBack(token, host, loss)
  local fields, ids, members = redis.call('HGETALL', leases.turnKey(token)), {}, {}
  for i = 1, #fields, 2 do
    if string.find(fields[i], '^%d') then
      local losses, entry = string.match(fields[i + 1], '^(%d+)(.*)')
      ids[#ids + 1] = fields[i]
      members[#members + 1] = '0'
      members[#members + 1] = (losses + loss) .. entry
    end
  end
  shard.callInParts('HDEL', leases.turnKey(token), ids)
  shard.callInParts('ZADD', leases.againKey(host), members)
  shard.state.leased = shard.state.leased - #ids
  return #ids
end

function leases.closeTurns(tokens)
  local keys = {}
  for i, token in ipairs(tokens) do keys[i] = leases.turnKey(token) end
  if #keys > 0 then redis.call('DEL', unpack(keys)) end
  shard.callInParts('ZREM', leases.KEY, tokens)
end

return leases
