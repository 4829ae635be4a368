# A run on this machine. Keys are Beam's own options, and `workers`.
runner: DirectRunner
# One worker runs in the launching process; more run in a process each. null is one a core.
workers: null
