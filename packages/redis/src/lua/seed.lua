-- Queues seeds that are not yet known. Once the shard is sealed, it changes nothing.
local enqueue = require('enqueue')
local order = require('order')
local shard = require('shard')

if shard.state.sealed then return 0 end
enqueue.apply()
order.save()
return 1
