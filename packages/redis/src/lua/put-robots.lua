-- Stores a robots.txt record, and frees the right to fetch it.
local robots = require('robots')
local shard = require('shard')

robots.put({ shard.args })
return 1
