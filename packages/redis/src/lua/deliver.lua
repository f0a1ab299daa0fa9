-- Queues links from other shards and moves the cursors into their outboxes, in one step. It changes nothing unless
-- every cursor is still as the caller read it, so no link is delivered twice or passed over.
local due = require('due')
local enqueue = require('enqueue')
local order = require('order')
local shard = require('shard')

local INBOX = shard.prefix .. 'inbox'
-- The count of a shard's seeds is checked before it is sealed, and must not include links.
if not shard.state.sealed then return false end
for _, move in ipairs(shard.args.moves) do
  if (redis.call('HGET', INBOX, move.sender) or '') ~= move.from then return false end
end
-- No worker leases from a full Redis, so what is still on its way is little, and a cancel cannot end without it.
shard.writeEvenIfFull()
for _, move in ipairs(shard.args.moves) do redis.call('HSET', INBOX, move.sender, move.to) end
enqueue.wake(enqueue.apply(), {})
order.save()
return cjson.encode({ woke = due.woke, counts = shard.args.counts })
