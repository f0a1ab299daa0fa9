-- Sets the cancel key, unless the run has already ended.
if state.endedAt > 0 then return 0 end
writeEvenIfFull()
state.stop = 'cancel'
checkEnd()
saveState()
return 1
