-- Replaces a host's health if it is still as the caller read it, and gives it as it then stands.
local args = cjson.decode(ARGV[1])
local time = redis.call('TIME')
local now = args.now or time[1] * 1000 + math.floor(time[2] / 1000)
local health = redis.call('HGET', KEYS[1], 'health') or ''
if health ~= args.expected then return { health, now } end
redis.call('HSET', KEYS[1], 'health', args.health, 'pausedUntil', args.pausedUntil)
redis.call('PEXPIRE', KEYS[1], args.keepMs)
return { args.health, now }
