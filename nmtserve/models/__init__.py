"""Getting models into a Triton model repository: fetching, converting, probing and publishing them."""
