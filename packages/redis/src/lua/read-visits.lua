-- Reads batches from args.from on, with the id of the one before, by which a reader sees that the log was rewound.
local log = require('log')
local shard = require('shard')

local args, state = shard.args, shard.state
local at = args.from - log.first
local previous, batches, segment = log.idAt(args.from), {}, ''
if at < 0 then segment = redis.call('HGET', log.SEGMENTS, log.field(args.from)) or '' end
if at >= 0 and args.most > 0 then batches = redis.call('LRANGE', log.BATCHES, at, at + args.most - 1) end
local length = log.first + redis.call('LLEN', log.BATCHES)
return { previous, batches, segment, length, log.first, state.trimmed, state.trimmedTo }
