-- Replaces the plan with ARGV[3] if it is still ARGV[2], and lets workers know. Answers 0 if another change came first.
if redis.call('GET', prefix .. 'plan') ~= ARGV[2] then return 0 end
redis.call('SET', prefix .. 'plan', ARGV[3])
state.revision, state.limits.hostConcurrency = state.revision + 1, args.hostConcurrency
saveState()
return 1
