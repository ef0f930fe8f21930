"""Works off the stored document jobs. Every frontend process takes part.

`runner.py` takes a job from the store and holds its lease. `translation.py` leads its file through the server, while
`parser.py` reads and writes that file in a process of its own, and `pace.py` estimates when it will be done.
`sizes.py` says which jobs are small enough for the lane that is kept for them.
"""
