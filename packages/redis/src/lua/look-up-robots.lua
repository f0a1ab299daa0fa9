-- Gives an origin's robots.txt record, and says whether the caller is to fetch it.
local robots = require('robots')
local shard = require('shard')

return robots.lookUp({ shard.args.origin }, { shard.args.token })[1]
