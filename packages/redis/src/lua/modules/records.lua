-- The records of sites and hosts, each read once in a script. A site and the host of the same name share a record,
-- packed without field names, since a broad crawl has about as many hosts as URLs.
-- packages/embedded/src/order.ts says what the fields mean, and queue.lua what `headFrom` does.
-- A record ends with the site's `slices`, if it has any, which only slices.lua decodes.
local shard = require('shard')

local KEY = shard.prefix .. 'records'
-- As `pack` lists them. struct is quicker than cmsgpack, which makes a string of each value.
local LAYOUT = '<i4i4i4i4i4i4i4i4i4BBBsss'
local NEW = struct.pack(LAYOUT, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '', '', '')
-- SITES lists the sites that have URLs waiting.
local records = { loaded = {}, SITES = shard.prefix .. 'sites' }
-- `packedByName` holds false for a name that has no record yet.
local byName, packedByName, wasListed = {}, {}, {}

local function pack(r)
  return struct.pack(
    LAYOUT, r.waiting, r.turns, r.busy, r.paid, r.tooDeep, r.fetchable, r.parkedHosts, r.held, r.settled,
    r.hasCookies and 1 or 0, r.answered and 1 or 0, r.parked and 1 or 0, r.step, r.wakeFrom, r.headFrom) .. r.slices
end

local function load(name, stored)
  local waiting, turns, busy, paid, tooDeep, fetchable, parkedHosts, held, settled,
    hasCookies, answered, parked, step, wakeFrom, headFrom, slicesAt = struct.unpack(LAYOUT, stored or NEW)
  local record = {
    name = name, slices = string.sub(stored or NEW, slicesAt),
    step = step, busy = busy, paid = paid, waiting = waiting, tooDeep = tooDeep, fetchable = fetchable,
    parkedHosts = parkedHosts, wakeFrom = wakeFrom, headFrom = headFrom, hasCookies = hasCookies == 1,
    held = held, turns = turns, settled = settled, answered = answered == 1, parked = parked == 1,
  }
  byName[name], packedByName[name], wasListed[name] = record, stored, record.waiting > 0
  records.loaded[#records.loaded + 1] = record
  return record
end

-- Reads in one command the records that the script is about to get.
function records.prefetch(names)
  local packed = shard.callInParts('HMGET', KEY, names)
  for i = 1, #names do packedByName[names[i]] = packed[i] end
end

function records.get(name)
  local record = byName[name]
  if record then return record end
  local packed = packedByName[name]
  if packed == nil then packed = redis.call('HGET', KEY, name) end
  return load(name, packed)
end

-- Gives only `waiting` and `turns`. That is all that an offer or a link to a known URL needs, and far cheaper than `get`.
function records.peek(name)
  local packed = not byName[name] and packedByName[name]
  if packed then
    local waiting, turns = struct.unpack('<i4i4', packed)
    return waiting, turns
  end
  local record = records.get(name)
  return record.waiting, record.turns
end

function records.save()
  local fields, listed, unlisted = {}, {}, {}
  for _, record in ipairs(records.loaded) do
    local name, packed = record.name, pack(record)
    if packed ~= packedByName[name] then
      fields[#fields + 1] = name
      fields[#fields + 1] = packed
    end
    if record.waiting == 0 and wasListed[name] then
      unlisted[#unlisted + 1] = name
    elseif record.waiting > 0 and not wasListed[name] then
      listed[#listed + 1] = '0'
      listed[#listed + 1] = name
    end
  end
  shard.callInParts('HSET', KEY, fields)
  shard.callInParts('ZADD', records.SITES, listed)
  shard.callInParts('ZREM', records.SITES, unlisted)
end

return records
