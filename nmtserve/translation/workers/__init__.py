"""Where text work runs: on the event loop while it is light, and otherwise in processes that can be stopped."""
