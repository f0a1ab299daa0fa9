-- Gives an origin's robots.txt record. If it is stale, one live turn at a time gets the right to fetch it.
local freshUntil, record = string.match(redis.call('HGET', prefix .. 'robots', args.origin) or '0 ', '^(%d+) (.*)')
local freshMs = math.max(0, freshUntil - now)
local owner = freshMs == 0 and redis.call('HGET', prefix .. 'robots-owners', args.origin)
local mine = freshMs == 0 and (not owner or owner == args.token or not redis.call('ZSCORE', prefix .. 'leases', owner))
if mine then redis.call('HSET', prefix .. 'robots-owners', args.origin, args.token) end
return { record, freshMs, mine and 1 or 0 }
