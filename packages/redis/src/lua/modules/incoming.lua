-- The links that a script was given, as packages/redis/src/enqueue-arguments.ts writes them. For each of args.groups:
-- ARGV[4] has its entries, sorted and packed into blocks, each block after its length. ARGV[5] has a record for each
-- link, in the order in which they were found. ARGV[6] has their marks, in sorted order.
local block = require('block')
local constants = require('constants')
local shard = require('shard')

-- A link's index in its sorted group, its spread and its member.
local LINK, LINK_BYTES = '<I4I4s', 29
local blocks, links, marks = ARGV[4], ARGV[5], ARGV[6]
local incoming = {}

-- Gives args.groups, each with its site, how many links lie `before` it, and where its blocks begin.
function incoming.groups()
  local before, at = 0, 1
  for _, group in ipairs(shard.args.groups) do
    group.site, group.before, group.blocksAt = group.site or group.host, before, at
    for _ = 1, group.size, constants.MAX_BLOCK_ENTRIES do at = at + 4 + struct.unpack('<I4', blocks, at) end
    before = before + group.size
  end
  return shard.args.groups
end

-- Gives the index, spread and member of the link that was found nth.
function incoming.link(group, nth) return struct.unpack(LINK, links, (group.before + nth - 1) * LINK_BYTES + 1) end

-- The marks of the entries between two indexes, end to end.
function incoming.marks(group, from, to)
  return string.sub(marks, (group.before + from - 1) * constants.MARK_BYTES + 1, (group.before + to) * constants.MARK_BYTES)
end

function incoming.blocks(group)
  local found, at = {}, group.blocksAt
  for i = 1, math.ceil(group.size / constants.MAX_BLOCK_ENTRIES) do found[i], at = struct.unpack('<I4c0', blocks, at) end
  return found
end

-- Gives lists by index: the `entries`, and the bytes that each shares with the one before, as `starts` and `finishes`.
function incoming.unpacked(group)
  if group.unpacked then return group.unpacked end
  local entries, starts, finishes = {}, {}, {}
  for _, packed in ipairs(incoming.blocks(group)) do
    local cursor, index = block.open(packed), #entries + 1
    entries[index], starts[index], finishes[index] = cursor.head, 0, 0
    while block.hasNext(cursor) do
      index = index + 1
      starts[index], finishes[index] = block.next(cursor)
      entries[index] = cursor.head
    end
  end
  group.unpacked = { entries = entries, starts = starts, finishes = finishes }
  return group.unpacked
end

return incoming
