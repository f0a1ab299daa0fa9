-- Sets the cancel key, unless the run has already ended.
local order = require('order')
local shard = require('shard')

if shard.state.endedAt > 0 then return 0 end
shard.writeEvenIfFull()
shard.state.stop = 'cancel'
order.checkEnd()
shard.saveState()
return 1
