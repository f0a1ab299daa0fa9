-- Stores the robots.txt record in ARGV[2], and frees the right to fetch it.
redis.call('HSET', prefix .. 'robots', args.origin, string.format('%d ', now + args.freshMs) .. ARGV[2])
redis.call('HDEL', prefix .. 'robots-owners', args.origin)
return 1
