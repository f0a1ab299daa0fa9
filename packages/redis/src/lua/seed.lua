-- Queues seeds that are not yet known. Once the crawl is sealed, it changes nothing.
if state.sealed then return 0 end
enqueue()
save()
return 1
