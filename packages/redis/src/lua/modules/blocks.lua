-- How a site's waiting URLs are stored. Each member of its sorted set is a block, as block.lua describes it.
-- Blocks overlap, so the set works as a heap: when a head leaves, the rest goes back under its next entry.
--
-- A head always waits. A packed entry that is taken out stays in its tail, and is passed over when its turn comes.
-- slices.lua keeps track of those.
local block = require('block')
local incoming = require('incoming')
local shard = require('shard')
local slices = require('slices')

local blocks = {}
local isBefore, pathOf = block.isBefore, block.pathOf

function blocks.key(siteName) return shard.prefix .. 'queue:' .. siteName end

-- Makes the next entry that waits the head, and says whether there was one.
local function advance(cursor, slice)
  while block.hasNext(cursor) do
    block.next(cursor)
    if slice.takenOut == 0 or redis.call('SREM', slices.takenOutKey(slice), pathOf(cursor.head)) == 0 then
      slice.waiting = slice.waiting - 1
      return true
    end
    slice.takenOut = slice.takenOut - 1
  end
  return false
end

-- A packed entry before `claimedTo` would count as claimed.
local function mayPack(slice, head) return slice and (slice.claimedTo == '' or isBefore(slice.claimedTo, pathOf(head))) end

-- Gives new blocks of the entries that `isLeftOut` lacks, and their marks.
local function repack(group, slice, isLeftOut)
  local unpacked, repacked, marks = incoming.unpacked(group), {}, {}
  local head, tail, mayJoin = nil, {}, false
  -- Two entries share at least the least of what the neighbours between them share. A given block's head shares
  -- nothing, so no new block is longer than those.
  local start, finish = 0, 0
  for index, entry in ipairs(unpacked.entries) do
    start, finish = math.min(start, unpacked.starts[index]), math.min(finish, unpacked.finishes[index])
    if not isLeftOut[index] then
      if mayJoin and start > 0 then
        tail[#tail + 1] = block.packEntry(entry, start, finish)
        marks[#marks + 1] = incoming.marks(group, index, index)
      else
        if head then repacked[#repacked + 1] = block.join(head, tail) end
        head, tail, mayJoin = entry, {}, mayPack(slice, entry)
      end
      start, finish = math.huge, math.huge
    end
  end
  repacked[#repacked + 1] = block.join(head, tail)
  return repacked, table.concat(marks)
end

-- Queues `count` of a group's entries: all but those whose index `isLeftOut` has.
function blocks.add(site, group, count, isLeftOut)
  local slice = count > 1 and slices.findOrMake(site, group.rank .. group.host)
  local added, marks = count == group.size and incoming.blocks(group), nil
  if added and (count == 1 or mayPack(slice, added[1])) then
    -- A head needs no mark, but leaving out those after the first would cost time.
    marks = incoming.marks(group, 2, count)
  else
    added, marks = repack(group, slice, isLeftOut)
  end
  local members = {}
  for i = 1, #added do members[2 * i - 1], members[2 * i] = '0', added[i] end
  shard.callInParts('ZADD', blocks.key(site.name), members)
  if count == #added then return end
  slice.waiting = slice.waiting + count - #added
  slices.logMarks(slice, marks)
  slices.save(site, slice)
end

-- `cursors` is sorted, with the first last.
local function insertCursor(cursors, cursor)
  local low, high = 1, #cursors + 1
  while low < high do
    local middle = (low + high - (low + high) % 2) / 2
    if isBefore(cursor.head, cursors[middle].head) then low = middle + 1 else high = middle end
  end
  table.insert(cursors, low, cursor)
end

-- Merges the first `most` entries out of `found`. Gives them, how many of those blocks it began, and what is left of these.
local function merge(found, slice, most)
  local taken, begun, cursors = {}, 0, {}
  for count = 1, most do
    local cursor, following = cursors[#cursors], found[begun + 1]
    if following and not (cursor and isBefore(cursor.head, following)) then
      cursor, begun = block.open(following), begun + 1
    elseif cursor then
      cursors[#cursors] = nil
    else
      break
    end
    taken[count] = cursor.head
    if advance(cursor, slice) then insertCursor(cursors, cursor) end
  end
  return taken, begun, cursors
end

-- Takes a slice's first `most` entries, and says whether it has more. `only` is the site's sole block, if that is known.
function blocks.takeFirst(site, name, most, only)
  local key, from = blocks.key(site.name), '[' .. name .. ' '
  local found = only and { only }
    or redis.call('ZRANGEBYLEX', key, from, '(' .. name .. '!', 'LIMIT', '0', string.format('%d', most + 1))
  if most == 0 or #found == 0 then return {}, #found > 0 end

  local slice = slices.find(site, name)
  local taken, begun, cursors = merge(found, slice, most)
  local members = {}
  for i, cursor in ipairs(cursors) do members[2 * i - 1], members[2 * i] = '0', block.rest(cursor) end
  -- Adding comes first, or Redis would delete an emptied set and build it again.
  shard.callInParts('ZADD', key, members)
  redis.call('ZREMRANGEBYLEX', key, from, '[' .. found[begun])
  if slice then
    local last = pathOf(taken[#taken])
    if isBefore(slice.claimedTo, last) then slice.claimedTo = last end
    slices.save(site, slice)
  end
  return taken, begun < #found or #cursors > 0
end

-- Takes the URL of `entry` out of the queue if it waits at that rank, and says whether it did.
function blocks.takeOut(site, rank, entry, mark)
  local host, path = string.match(entry, '^........([^ ]+)( [^ ]+)')
  local key, name = blocks.key(site.name), rank .. host
  local slice = slices.find(site, name)
  local headed = redis.call('ZRANGEBYLEX', key, '[' .. name .. path .. ' ', '(' .. name .. path .. '!', 'LIMIT', '0', '1')[1]
  -- A head may have a mark too.
  local wasPacked = slice and isBefore(slice.claimedTo, path) and slices.eraseMark(slice, mark)
  if headed then
    local cursor = block.open(headed)
    if advance(cursor, slice) then redis.call('ZADD', key, '0', block.rest(cursor)) end
    redis.call('ZREM', key, headed)
  elseif wasPacked then
    redis.call('SADD', slices.takenOutKey(slice), path)
    slice.waiting, slice.takenOut = slice.waiting - 1, slice.takenOut + 1
  else
    return false
  end
  if slice then slices.save(site, slice) end
  return true
end

-- How many entries wait in the slices from `from` up to, and not including, `to`.
function blocks.count(site, from, to)
  local count = redis.call('ZLEXCOUNT', blocks.key(site.name), '[' .. from, '(' .. to)
  for _, slice in ipairs(slices.all(site)) do
    if not isBefore(slice.name, from) and isBefore(slice.name, to) then count = count + slice.waiting end
  end
  return count
end

-- Appends the entries that wait in a block to `entries`, and gives its head.
function blocks.list(site, packed, entries)
  local cursor = block.open(packed)
  local head = cursor.head
  local slice = block.hasNext(cursor) and slices.find(site, string.match(head, '^[^ ]+'))
  entries[#entries + 1] = head
  while block.hasNext(cursor) do
    block.next(cursor)
    if slice.takenOut == 0 or redis.call('SISMEMBER', slices.takenOutKey(slice), pathOf(cursor.head)) == 0 then
      entries[#entries + 1] = cursor.head
    end
  end
  return head
end

return blocks
