-- The records of sites and hosts, each read once in a script. A site and the host of the same name share a record,
-- packed without field names, since a broad crawl has about as many hosts as URLs.
-- packages/embedded/src/order.ts says what the fields mean.
local shard = require('shard')

local KEY = shard.prefix .. 'records'
local NEW = cmsgpack.pack('', 0, 0, 0, 0, 0, 0, '', false, 0, 0, 0, false, false)
local records = { loaded = {} }
local byName = {}

local function pack(r)
  return cmsgpack.pack(
    r.step, r.busy, r.paid, r.waiting, r.tooDeep, r.fetchable, r.parkedHosts, r.wakeFrom, r.hasCookies,
    r.held, r.turns, r.settled, r.answered, r.parked)
end

local function readFormat1(record)
  local site = redis.call('HGET', shard.prefix .. 'site-records', record.name)
  for field, value in pairs(site and cjson.decode(site) or {}) do
    record[field == 'parked' and 'parkedHosts' or field] = value
  end
  local host = redis.call('HGET', shard.prefix .. 'host-records', record.name)
  for field, value in pairs(host and cjson.decode(host) or {}) do record[field] = value end
end

local function load(name, stored)
  local step, busy, paid, waiting, tooDeep, fetchable, parkedHosts, wakeFrom, hasCookies,
    held, turns, settled, answered, parked = cmsgpack.unpack(stored or NEW)
  local record = {
    name = name, stored = stored,
    step = step, busy = busy, paid = paid, waiting = waiting, tooDeep = tooDeep, fetchable = fetchable,
    parkedHosts = parkedHosts, wakeFrom = wakeFrom, hasCookies = hasCookies,
    held = held, turns = turns, settled = settled, answered = answered, parked = parked,
  }
  if not stored and shard.state.hasFormat1Records then readFormat1(record) end
  byName[name] = record
  records.loaded[#records.loaded + 1] = record
  return record
end

function records.get(name)
  return byName[name] or load(name, redis.call('HGET', KEY, name))
end

function records.save()
  local fields = {}
  for _, record in ipairs(records.loaded) do
    local packed = pack(record)
    if packed ~= record.stored then
      fields[#fields + 1] = record.name
      fields[#fields + 1] = packed
    end
  end
  shard.callInParts('HSET', KEY, fields)
end

return records
