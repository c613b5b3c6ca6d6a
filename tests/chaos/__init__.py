"""Jobs and puts on five real daemons, under a seeded schedule of faults.

A seed fixes the data, the commands and the faults, though not how they interleave. Each seed has
process, mount and network namespaces of its own, so that nothing outlives it and no packet leaves.
"""
