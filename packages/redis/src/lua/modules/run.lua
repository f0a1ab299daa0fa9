-- The start of a run on one shard.
local allowance = require('allowance')
local due = require('due')
local order = require('order')
local records = require('records')
local shard = require('shard')

local state, now = shard.state, shard.now
local PARKED = shard.prefix .. 'parked'
local UNPARKED_AT_ONCE = 500
local run = {}

-- Says whether more are left, in which case the caller must save and be called again.
function run.unparkSome()
  local parked = redis.call('HRANDFIELD', PARKED, UNPARKED_AT_ONCE, 'WITHVALUES')
  for i = 1, #parked, 2 do
    local host, site = records.get(parked[i]), records.get(parked[i + 1])
    host.parked, site.parkedHosts, site.headFrom = false, site.parkedHosts - 1, ''
    order.addBusy(site, host.held)
    due.wake(host.name)
    redis.call('HDEL', PARKED, host.name)
  end
  return redis.call('EXISTS', PARKED) == 1
end

-- Seals the seeds, lifts a stop, and has every site looked at again. `revision` is that of the run's first plan.
function run.begin(revision, deadline)
  if state.sealed then
    state.stop = ''
    state.spentMs = state.spentMs + state.aliveAt - state.startedAt
  else
    -- The stop stays, since a cancel that came during the seeding is meant for this run.
    redis.call('HSET', KEYS[1], 'seeds', redis.call('HGET', shard.prefix .. 'counts', 'known') or 0)
  end
  state.sealed, state.run, state.deadline = true, revision, deadline
  state.startedAt, state.aliveAt, state.progressAt, state.endedAt = now, now, now, 0
  state.rescanning, state.rescanned, state.starved, state.siteBudgetSpent = true, '', false, false
  allowance.set(0)
end

-- Redis may have lost writes during the seeding, and sealing would lose those seeds for good.
function run.lacksSeeds(expected)
  return not state.sealed and (tonumber(redis.call('HGET', shard.prefix .. 'counts', 'known')) or 0) < expected
end

return run
