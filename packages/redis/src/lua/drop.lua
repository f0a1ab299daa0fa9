-- Removes those of the entries in ARGV[2...] that still wait in args.site.
local order = require('order')
local queue = require('queue')
local records = require('records')
local shard = require('shard')

local site = records.get(shard.args.site)
local dropped = redis.call('ZREM', queue.key(site.name), unpack(ARGV, 2))
if dropped == 0 then return 0 end
order.addWaiting(site, -dropped)
queue.countTooDeep(site)
redis.call('HINCRBY', shard.prefix .. 'counts', 'known', -dropped)
order.wakeSite(site)
order.save()
return dropped
