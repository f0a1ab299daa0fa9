-- What a site knows of its packed entries, for each slice, which is a rank and a host. blocks.lua packs them.
--
-- A packed entry cannot be looked up in the queue, so its mark, 8 bytes of its hash, is appended to one of its slice's
-- logs. That takes one call for many URLs, where a set would take one for each, and another at each claim. Nothing is
-- removed from a log at a claim: a slice is claimed in order, so an entry waits if it lies past `claimedTo`.
--
-- The first LOG_MARKS marks have one log. Each later level has GROWTH times as many logs, among which a mark's first
-- bytes choose. A lookup thus reads one short log of each level: four for a million URLs.
local constants = require('constants')
local shard = require('shard')

local LOG_MARKS, GROWTH = 2048, 8
local ERASED_MARK = '\0\0\0\0\0\0\0\0'
-- A slice in `site.slices`: name, waiting, takenOut, marks, claimedTo.
local LAYOUT = '<sI4I4I4s'
-- Past this many slices, a site's new ones are not packed, so that no script's time grows with its hosts.
local MAX_SLICES = 64

local slices = {}
-- By key: the logs that this script has read.
local readLogs = {}

local function logKey(slice, log) return string.format('%smarks:%s:%d', shard.prefix, slice.name, log) end

-- The paths of the entries that were taken out, and are still in a block's tail.
function slices.takenOutKey(slice) return shard.prefix .. 'taken-out:' .. slice.name end

-- Gives the slice at a position of `site.slices`.
local function sliceAt(site, at)
  local name, waiting, takenOut, marks, claimedTo, nextAt = struct.unpack(LAYOUT, site.slices, at)
  return { name = name, waiting = waiting, takenOut = takenOut, marks = marks, claimedTo = claimedTo, at = at, nextAt = nextAt }
end

-- Gives nothing for a slice that has no packed entries, and then how many slices the site has.
function slices.find(site, name)
  local at, count = 1, 0
  while at <= #site.slices do
    local found, _, _, _, _, nextAt = struct.unpack(LAYOUT, site.slices, at)
    if found == name then return sliceAt(site, at) end
    at, count = nextAt, count + 1
  end
  return nil, count
end

-- Gives nothing if the site has too many.
function slices.findOrMake(site, name)
  local slice, count = slices.find(site, name)
  if slice or count >= MAX_SLICES then return slice end
  local at = #site.slices + 1
  return { name = name, waiting = 0, takenOut = 0, marks = 0, claimedTo = '', at = at, nextAt = at }
end

function slices.all(site)
  local all, at = {}, 1
  while at <= #site.slices do
    all[#all + 1] = sliceAt(site, at)
    at = all[#all].nextAt
  end
  return all
end

-- The level that holds a slice's mark of this number, from 0, as its first log and its number of logs.
local function levelOf(mark)
  local first, logs = 0, 1
  while mark >= (first + logs) * LOG_MARKS do first, logs = first + logs, logs * GROWTH end
  return first, logs
end

local function deleteLogs(slice)
  local first, logs = levelOf(slice.marks - 1)
  for log = 0, first + logs - 1 do
    local key = logKey(slice, log)
    readLogs[key] = nil
    redis.call('DEL', key)
  end
end

-- Must come before the site's next `find`. A slice ends with its last packed entry.
function slices.save(site, slice)
  local packed = ''
  if slice.waiting + slice.takenOut > 0 then
    packed = struct.pack(LAYOUT, slice.name, slice.waiting, slice.takenOut, slice.marks, slice.claimedTo)
  elseif slice.marks > 0 then
    deleteLogs(slice)
  end
  site.slices = string.sub(site.slices, 1, slice.at - 1) .. packed .. string.sub(site.slices, slice.nextAt)
end

-- `marks` are end to end.
function slices.logMarks(slice, marks)
  slice.marks = slice.marks + #marks / constants.MARK_BYTES
  local first, logs = levelOf(slice.marks - 1)
  local added = {}
  if logs == 1 then
    added[0] = marks
  else
    for at = 1, #marks, constants.MARK_BYTES do
      local log = first + struct.unpack('<I4', marks, at) % logs
      added[log] = (added[log] or '') .. string.sub(marks, at, at + constants.MARK_BYTES - 1)
    end
  end
  for log, text in pairs(added) do
    local key = logKey(slice, log)
    readLogs[key] = nil
    redis.call('APPEND', key, text)
  end
end

-- Says whether the mark was in the slice's logs.
function slices.eraseMark(slice, mark)
  local first, logs = 0, 1
  while first * LOG_MARKS < slice.marks do
    local key = logKey(slice, first + struct.unpack('<I4', mark) % logs)
    readLogs[key] = readLogs[key] or redis.call('GET', key) or ''
    local at = string.find(readLogs[key], mark, 1, true)
    -- A match that begins inside another mark, such as an erased one, is none.
    while at and at % #mark ~= 1 do at = string.find(readLogs[key], mark, at + 1, true) end
    if at then
      readLogs[key] = nil
      redis.call('SETRANGE', key, at - 1, ERASED_MARK)
      return true
    end
    first, logs = first + logs, logs * GROWTH
  end
  return false
end

return slices
