"""Starting and supervising the Triton process."""
