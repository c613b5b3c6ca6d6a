"""Times mr beside its peers on the same files, and checks that their outputs agree.

Run it with `make bench`. `workloads` says what is run, `measure` how it is timed, and `data`
what it reads. A new workload or peer takes a few lines in `workloads`.
"""
