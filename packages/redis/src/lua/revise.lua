-- Replaces the plan with ARGV[2], and lets workers know.
redis.call('SET', prefix .. 'plan', ARGV[2])
state.revision, state.limits.hostConcurrency = state.revision + 1, args.hostConcurrency
saveState()
return 1
