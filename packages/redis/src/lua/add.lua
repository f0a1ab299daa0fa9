-- Queues the added seeds that are not yet known, with their roots, and says how many. A repeated call queues none.
local enqueue = require('enqueue')
local order = require('order')
local shard = require('shard')

enqueue.wake(enqueue.apply(), {})
order.save()
return shard.args.counts.known or 0
