"""What all visitors of a server share: the queues, the memory budget and the storage."""
