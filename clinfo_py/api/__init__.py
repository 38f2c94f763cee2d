"""The public functions. The command line calls the same ones, and they take values as its options do.

They raise UsageError for a bad argument or file. What is wrong with the machine is in the findings.
"""
