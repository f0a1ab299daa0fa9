-- Sets and removes fields of the record of cookies in KEYS[1], and sets its shard's marker, KEYS[2].
-- `trawl rm` deletes the shard's meta key, KEYS[3], before the cookies. Nothing would remove a record written after that.
local args = cjson.decode(ARGV[1])
if redis.call('HGET', KEYS[3], 'uid') ~= args.id then return end
redis.call('HSET', KEYS[2], 'used', '1')
for field, value in pairs(args.change) do
  if value == cjson.null then redis.call('HDEL', KEYS[1], field) else redis.call('HSET', KEYS[1], field, value) end
end
if args.keepMs then redis.call('PEXPIRE', KEYS[1], args.keepMs) else redis.call('PERSIST', KEYS[1]) end
