"""Works off the stored document jobs. Every frontend process takes part."""
