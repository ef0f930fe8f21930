"""The engine for whatever the stepping decoder does not cover. It decodes whole batches."""
