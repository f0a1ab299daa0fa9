-- Extends the leases of the turns in args.tokens. XX adds no member, so a turn that was lost stays lost.
writeEvenIfFull()
for _, token in ipairs(args.tokens) do redis.call('ZADD', prefix .. 'leases', 'XX', now + args.leaseMs, token) end
return 1
