-- Removes those of the entries in ARGV[2...] that still wait in args.site. Each is followed by its mark.
local blocks = require('blocks')
local order = require('order')
local queue = require('queue')
local records = require('records')
local shard = require('shard')

local site = records.get(shard.args.site)
local dropped = 0
-- Otherwise a full Redis could refuse to take back the rest of a block.
shard.writeEvenIfFull()
for i = 2, #ARGV, 2 do
  if blocks.takeOut(site, string.sub(ARGV[i], 1, 8), ARGV[i], ARGV[i + 1]) then dropped = dropped + 1 end
end
if dropped == 0 then return 0 end
order.addWaiting(site, -dropped)
queue.countTooDeep(site)
redis.call('HINCRBY', shard.prefix .. 'counts', 'known', -dropped)
order.wakeSite(site)
order.save()
return dropped
