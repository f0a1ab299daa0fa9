-- Gives turns their next leases, and closes those that then hold none. packages/embedded/src/claim.ts is its twin.
local blocks = require('blocks')
local constants = require('constants')
local due = require('due')
local leases = require('leases')
local order = require('order')
local records = require('records')
local robots = require('robots')
local shard = require('shard')

local state, now = shard.state, shard.now

-- Says whether to stop here: more are due, or one must be leased alone.
local function claimAgain(host, want, holds, claimed)
  local ready = redis.call('ZRANGEBYSCORE', leases.againKey(host), '-inf', now, 'LIMIT', 0, want + 1)
  local alone = false
  for i = 1, math.min(want, #ready) do
    alone = tonumber(string.match(ready[i], '^%d+')) >= constants.LOSSES_UNTIL_ALONE
    if not alone or holds + #claimed == 0 then claimed[#claimed + 1] = ready[i] end
    if alone then break end
  end
  shard.callInParts('ZREM', leases.againKey(host), claimed)
  return alone or #ready > #claimed
end

-- Says whether more could have been claimed.
local function claimNew(site, host, want, claimed)
  local rank, firstHost, firstBlock = order.openStep(site)
  if not rank then return false end
  local slice = rank .. host.name
  local budget = math.min(order.budget(), order.siteBudget(site))
  -- What the site's earlier hosts will need is kept for them, so that a limit always falls on the same URLs.
  if budget < site.waiting and site.parkedHosts == 0 and firstHost ~= host.name then
    budget = math.max(0, budget - blocks.count(site, rank, slice))
  end
  local only = site.waiting == 1 and firstHost == host.name and firstBlock
  local entries, hasMore = blocks.takeFirst(site, slice, math.min(want, budget), only)
  local taken = #entries
  if taken > 0 then
    for i = 1, taken do claimed[#claimed + 1] = '0 ' .. entries[i] end
    site.step, site.paid, state.paid = rank, site.paid + taken, state.paid + taken
    order.addWaiting(site, -taken)
    order.addHeld(site, host, taken)
  end
  if hasMore and order.budget() == 0 then state.starved = true end
  if state.limits.fast and taken > 0 and not hasMore and order.openStep(site) ~= rank then
    -- No settle will open the next step, so this claim does.
    order.wakeSite(site)
    return claimNew(site, host, want - taken, claimed)
  end
  return hasMore and taken < budget
end

-- The settled leases are still in the turn's hash, since one that closes is deleted whole.
local function replaceLeases(turn, claimed)
  local fields = { 'sequence', string.format('%d', turn.sequence) }
  if turn.sequence == 1 then fields = { 'sequence', '1', 'host', turn.host, 'site', turn.site } end
  local before, idPattern = #fields, fields[2] .. '.%d.' .. shard.nowText
  for i = 1, #claimed do fields[before + 2 * i - 1], fields[before + 2 * i] = string.format(idPattern, i), claimed[i] end
  shard.callInParts('HDEL', turn.key, turn.ids)
  shard.callInParts('HSET', turn.key, fields)
end

local function schedule(turn, host, closed, more, retryAt)
  if closed and (more or retryAt) then
    redis.call('ZADD', due.KEY, math.max(more and now or retryAt, now + (turn.restMs or 0)), host.name)
    due.woke = true
  elseif more then
    -- A first turn makes its host due at once, so that other workers are offered a share of it.
    local isFirst = turn.sequence == 1 and host.turns == 1
    local added = redis.call('ZADD', due.KEY, isFirst and 'LT' or 'NX', 'CH', shard.nowText, host.name)
    if added == 1 and host.turns < state.lanes then due.woke = true end
  else
    due.clear(host.name)
  end
end

-- A lease is "LOSSES RANKHOST SCHEME[:PORT]/PATH...", where the scheme is one letter.
local function originOf(lease)
  local host, scheme, port = string.match(lease, '^%d+ ........([^ ]+) (.)([^/]*)')
  return (string.lower(scheme) == 's' and 'https://' or 'http://') .. host .. port
end

local function claim(turn, site, host, want)
  local holdsNone = turn.sequence == 1 or host.held == 0 or turn.release
  local holds = holdsNone and 0 or leases.count(turn.token) - #turn.ids
  local claimed, more, retryAt = {}, false, nil
  if not host.parked then
    -- Whatever the host holds beside this turn's leases may be waiting for another try.
    local mayHaveRetries = host.held > holds
    more = mayHaveRetries and claimAgain(host, want, holds, claimed) or claimNew(site, host, want - #claimed, claimed)
    retryAt = mayHaveRetries and tonumber(redis.call('ZRANGE', leases.againKey(host), 0, 0, 'WITHSCORES')[2]) or nil
  end
  local closed = holds + #claimed == 0
  state.leased = state.leased + #claimed
  if closed then host.turns = host.turns - 1 else replaceLeases(turn, claimed) end
  schedule(turn, host, closed, more, retryAt)
  return {
    claimed, closed and 1 or 0, more and 1 or 0, retryAt and math.max(0, retryAt - now) or -1,
    host.answered and 1 or 0, site.hasCookies and 1 or 0,
  }
end

-- Gives {leases, closed, more, retryInMs, answered, hasCookies, robots} for each turn.
return function(turns, mayClaim)
  local replies, closedTokens = {}, {}
  local asking = { origins = {}, tokens = {}, replies = {} }
  for i, turn in ipairs(turns) do
    local reply = claim(turn, records.get(turn.site), records.get(turn.host), mayClaim and turn.want or 0)
    replies[i], due.claiming[turn.host] = reply, nil
    if reply[2] == 1 then closedTokens[#closedTokens + 1] = turn.token end
    if turn.wantsRobots and reply[1][1] then
      local at = #asking.origins + 1
      asking.origins[at], asking.tokens[at], asking.replies[at] = originOf(reply[1][1]), turn.token, reply
    end
  end
  leases.closeTurns(closedTokens)
  for i, lookup in ipairs(robots.lookUp(asking.origins, asking.tokens)) do asking.replies[i][7] = lookup end
  return replies
end
