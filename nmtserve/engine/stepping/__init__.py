"""Our own engine for x86 CPUs. It decodes one step at a time, so a sentence can join or leave a batch at any step."""
