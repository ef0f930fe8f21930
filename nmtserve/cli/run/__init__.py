"""One run of `nmtserve translate`. It plans tasks, finds each one's outcome in a thread, and writes them in order."""
