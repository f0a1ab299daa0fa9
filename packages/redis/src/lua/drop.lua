-- Removes those of the entries in ARGV[2...] that still wait in args.site.
local dropped = redis.call('ZREM', prefix .. 'queue:' .. args.site, unpack(ARGV, 2))
if dropped == 0 then return 0 end
addWaiting(args.site, -dropped)
redis.call('HINCRBY', COUNTS, 'known', -dropped)
wakeSite(args.site)
save()
return dropped
