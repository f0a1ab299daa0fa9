-- Runs before each script on a crawl: reads its state and the named arguments, or answers GONE.
-- KEYS[1] is the crawl's meta key. Every other key is built from it, and so shares its hash tag.
local args = cjson.decode(ARGV[1])
local meta = redis.call('HMGET', KEYS[1], 'id', 'state')
if meta[1] ~= args.id then return redis.error_reply('GONE the crawl is not here') end
local state = cjson.decode(meta[2])
local prefix = string.sub(KEYS[1], 1, -5) .. args.id .. ':'

local now = args.now
if not now then
  local time = redis.call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000)
end

-- A full Redis refuses a script only at its first write, and never a delete.
local function writeEvenIfFull() redis.call('DEL', prefix .. 'nothing') end

local function saveState() redis.call('HSET', KEYS[1], 'state', cjson.encode(state)) end
