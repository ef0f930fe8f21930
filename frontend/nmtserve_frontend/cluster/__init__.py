"""The Triton servers behind the frontend, and the state of their models.

Work goes from `cluster`, which picks the least busy `replica`, through that replica's `connection`, in the encoding of
`binary_tensors`. On the way, `merger` packs small requests into shared calls.

State goes the other way. `manager` finds the Tritons and gives each a `reconciler`, which polls it, loads and unloads
its models, and reports their `state` to the cluster.
"""
