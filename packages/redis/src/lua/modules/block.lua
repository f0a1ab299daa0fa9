-- A block is a whole entry, the head, which may be followed by a newline and a tail of packed entries. It is sorted, and
-- holds URLs of one rank and host that were found together. packages/redis/src/enqueue-arguments.ts writes them too.

-- A packed entry: how many bytes it shares with the start and the end of the entry before, and the rest.
local PACKED_ENTRY = 'BBs'
local sub = string.sub
local block = {}

-- Compares bytes, as a sorted set does. Lua's `<` is far quicker, but follows the server's locale.
local isByteOrder = 'Z' < '_' and '_' < 'a' and 'a b' < 'a!a' and 'a/b' < 'a0'
function block.isBefore(one, other)
  if isByteOrder then return one < other end
  local at = 1
  while at < #one and sub(one, at, at + 15) == sub(other, at, at + 15) do at = at + 16 end
  for i = at, math.min(#one, #other) do
    local difference = string.byte(one, i) - string.byte(other, i)
    if difference ~= 0 then return difference < 0 end
  end
  return #one < #other
end

-- What tells an entry from the others of its rank and host. It begins with a space.
function block.pathOf(entry) return string.match(entry, ' [^ ]+') end

-- Gives a cursor: an entry as its `head`, and the position of those after it.
function block.open(packed)
  local newline = string.find(packed, '\n', 1, true)
  if not newline then return { head = packed, packed = packed, at = #packed + 1 } end
  return { head = sub(packed, 1, newline - 1), packed = packed, at = newline + 1 }
end

function block.hasNext(cursor) return cursor.at <= #cursor.packed end

-- Makes the next entry the head, and gives the bytes that it shares with the start and the end of the last.
function block.next(cursor)
  local start, finish, middle, at = struct.unpack(PACKED_ENTRY, cursor.packed, cursor.at)
  local previous = cursor.head
  cursor.head, cursor.at = sub(previous, 1, start) .. middle .. sub(previous, #previous - finish + 1), at
  return start, finish
end

-- The block from the cursor's head on.
function block.rest(cursor)
  return block.hasNext(cursor) and cursor.head .. '\n' .. sub(cursor.packed, cursor.at) or cursor.head
end

function block.packEntry(entry, start, finish)
  finish = math.min(finish, #entry - start)
  return struct.pack(PACKED_ENTRY, start, finish, sub(entry, start + 1, #entry - finish))
end

function block.join(head, tail) return #tail == 0 and head or head .. '\n' .. table.concat(tail) end

return block
