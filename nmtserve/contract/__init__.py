"""What both sides of Triton share: tensors, settings, replies, errors, limits and languages."""
