"""What runs inside Triton, and the tools around it."""
