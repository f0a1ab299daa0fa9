-- Begins a run: seals the seeds, takes the plan in ARGV[2] and its limits, and has every site looked at again.
-- A call that is repeated because its reply was lost must not lift a cancel that came in between.
if redis.call('HGET', KEYS[1], 'run') == args.runId then return 1 end
-- A Redis that lost writes during the seeding lacks some seeds, and sealing would lose them for good.
if not state.sealed and (tonumber(redis.call('HGET', COUNTS, 'known')) or 0) < args.seeds then return 0 end
redis.call('SET', prefix .. 'plan', ARGV[2])
redis.call('HSET', KEYS[1], 'run', args.runId)
-- A cancel that came during the seeding is meant for this run.
if state.sealed then
  state.stop = ''
  state.spentMs = state.spentMs + state.aliveAt - state.startedAt
end
state.sealed, state.limits, state.revision = true, args.limits, state.revision + 1
state.startedAt, state.aliveAt, state.progressAt, state.endedAt = now, now, now, 0
state.deadline = args.maxTimeMs and now + args.maxTimeMs or 0
state.rescanning, state.rescanned, state.siteBudgetSpent = true, '', false

local parked = redis.call('HGETALL', prefix .. 'parked')
for i = 1, #parked, 2 do
  local host, site = hostNamed(parked[i]), siteNamed(parked[i + 1])
  host.parked, site.parked = false, site.parked - 1
  addBusy(site, host.held)
  wakeHost(parked[i])
end
redis.call('DEL', prefix .. 'parked')
save()
return 1
