-- Marks a member alive, takes back expired leases and names the hosts that need a turn. A sole shard also decides
-- whether the crawl has ended. packages/embedded/src/sweep.ts is its twin.
local constants = require('constants')
local due = require('due')
local leases = require('leases')
local order = require('order')
local queue = require('queue')
local records = require('records')
local shard = require('shard')

local args, state, now, prefix = shard.args, shard.state, shard.now, shard.prefix
local WORKERS, future = prefix .. 'members:worker', '(' .. shard.nowText
local EXPIRED_AT_ONCE = 1000

local function markAlive(member)
  local members, faults = prefix .. 'members:' .. member.role, prefix .. 'faults:' .. member.role
  redis.call('ZADD', members, now + constants.MEMBER_MS, member.id)
  if member.fault then redis.call('HSET', faults, member.id, member.fault) else redis.call('HDEL', faults, member.id) end
  local loads = prefix .. 'loads:' .. member.role
  if args.load then redis.call('HSET', loads, member.id, args.load) end
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', members, '-inf', shard.nowText)) do
    redis.call('ZREM', members, id)
    redis.call('HDEL', faults, id)
    redis.call('HDEL', loads, id)
  end
end

local function isAlive(id) return id and tonumber(redis.call('ZSCORE', WORKERS, id) or 0) > now end

-- One live worker at a time relays the shard's outbox and writes its log. That only saves work: two would do nothing twice.
local function relays(id)
  local relayer = redis.call('HGET', KEYS[1], 'relayer')
  if not args.mayRelay then
    if relayer == id then redis.call('HDEL', KEYS[1], 'relayer') end
    return false
  end
  if relayer == id then return true end
  if isAlive(relayer) then return false end
  redis.call('HSET', KEYS[1], 'relayer', id)
  return true
end

local function expireLeases()
  local expired = 0
  local tokens = redis.call('ZRANGEBYSCORE', leases.KEY, '-inf', shard.nowText, 'LIMIT', '0', EXPIRED_AT_ONCE)
  for _, token in ipairs(tokens) do
    local host = records.get(redis.call('HGET', leases.turnKey(token), 'host'))
    expired = expired + leases.handBack(token, host, 1)
    host.turns = host.turns - 1
    if not host.parked then redis.call('ZADD', due.KEY, now, host.name) end
  end
  leases.closeTurns(tokens)
  return expired
end

local function rescan()
  if state.starved and order.budget() > 0 then state.starved, state.rescanning, state.rescanned = false, true, '' end
  if not state.rescanning then return end
  local most = constants.SITES_RESCANNED_AT_ONCE
  local names = redis.call('ZRANGEBYLEX', records.SITES, '(' .. state.rescanned, '+', 'LIMIT', 0, most)
  for _, name in ipairs(names) do
    local site = records.get(name)
    queue.countTooDeep(site)
    order.wakeSite(site)
  end
  state.rescanning, state.rescanned = #names == most, names[#names] or ''
end

local function goOnWaking()
  for _, name in ipairs(redis.call('ZRANGE', order.WAKING, 0, constants.SITES_WOKEN_AT_ONCE - 1)) do
    local site = records.get(name)
    local from = site.wakeFrom
    site.wakeFrom = ''
    redis.call('ZREM', order.WAKING, name)
    order.wakeSite(site, from)
  end
end

-- Gives {host, its turns, the URLs waiting in the site of its name} for each. A host is due again if its offer is lost.
local function takeDueHosts()
  local hosts, members = {}, {}
  local again, forLane = string.format('%d', now + constants.OFFER_MS), string.format('%d', now + constants.LANE_OFFER_MS)
  local names = redis.call('ZRANGEBYSCORE', due.KEY, '-inf', shard.nowText, 'LIMIT', '0', args.room)
  records.prefetch(names)
  for _, name in ipairs(names) do
    local _, turns = records.peek(name)
    members[#members + 1] = turns == 0 and again or forLane
    members[#members + 1] = name
    if turns < state.lanes then
      local waiting = records.peek(string.match(name, '^www%.(.+)') or name)
      hosts[#hosts + 1] = { name, turns, waiting }
    end
  end
  shard.callInParts('ZADD', due.KEY, members)
  return hosts
end

local function nextDueAt()
  if state.rescanning or redis.call('EXISTS', order.WAKING) == 1 then return now end
  local dueAt = tonumber(redis.call('ZRANGE', due.KEY, 0, 0, 'WITHSCORES')[2]) or math.huge
  return state.deadline > 0 and math.min(dueAt, state.deadline) or dueAt
end

local reply = { nextInMs = -1, expired = 0, workers = 0, relays = false }
local function answer(hosts)
  reply.stopped, reply.ended = not state.sealed or state.stop ~= '' or state.endedAt > 0, state.endedAt > 0
  reply.revision, reply.rootCount, reply.lanes = state.revision, state.rootCount, state.lanes
  return { cjson.encode(reply), hosts }
end

-- One of several shards may have ended before the others, and someone must still finish that pass.
if state.endedAt > 0 and state.shards == 1 then return answer({}) end
markAlive(args.member)
reply.workers = redis.call('ZCOUNT', WORKERS, future, '+inf')
reply.relays = (state.shards > 1 or args.mayRelay == true) and relays(args.member.id)
reply.isTended = state.shards > 1 and not reply.relays and isAlive(redis.call('HGET', KEYS[1], 'relayer')) or nil
if state.endedAt > 0 then return answer({}) end

state.aliveAt, state.peakWorkers = now, math.max(state.peakWorkers, reply.workers)
order.checkTime()
-- Workers count the leases that they take back, so others do it only to let a stopped crawl end.
if args.member.role == 'worker' or state.stop ~= '' then reply.expired = expireLeases() end

local hosts = {}
if state.sealed and state.stop == '' then
  rescan()
  goOnWaking()
  due.flush()
  -- With plenty of hosts to go round, no worker needs a share of another's.
  local dueHosts, workers = redis.call('ZCARD', due.KEY), math.max(reply.workers, args.workers or 0)
  local hasPlenty = dueHosts > 2 and dueHosts * state.shards > constants.PLENTY_HOSTS_PER_WORKER * workers
  state.lanes = hasPlenty and 1 or math.max(1, math.min(workers, state.limits.hostConcurrency))
  hosts = takeDueHosts()
  local dueAt = nextDueAt()
  if dueAt < math.huge then reply.nextInMs = math.max(0, dueAt - now) end
end
redis.call('ZREMRANGEBYSCORE', prefix .. 'throttled', '-inf', shard.nowText)
order.checkEnd()
order.save()
return answer(hosts)
