-- Reads some of the entries that wait in args.site, from the position args.from on. Gives them with the position to go
-- on from, which is empty at the end.
local blocks = require('blocks')
local records = require('records')
local shard = require('shard')

local BLOCKS_AT_ONCE, ENTRIES_AT_ONCE = 500, 1000
local site, entries = records.get(shard.args.site), {}
local found = redis.call('ZRANGEBYLEX', blocks.key(site.name), '[' .. shard.args.from, '+', 'LIMIT', 0, BLOCKS_AT_ONCE)
for i, block in ipairs(found) do
  local head = blocks.list(site, block, entries)
  if i == BLOCKS_AT_ONCE or #entries >= ENTRIES_AT_ONCE then return { entries, string.match(head, '^[^ ]+ [^ ]+') .. '!' } end
end
return { entries, '' }
