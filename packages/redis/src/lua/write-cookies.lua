-- Sets and removes fields of one record of cookies. It always gets an expiry, so a write after `trawl rm` does not last.
local args = cjson.decode(ARGV[1])
for field, value in pairs(args.change) do
  if value == cjson.null then redis.call('HDEL', KEYS[1], field) else redis.call('HSET', KEYS[1], field, value) end
end
redis.call('PEXPIRE', KEYS[1], args.keepMs)
