"""The kinds of constraint. Each is a function of the reply and of the row's arguments.

The rules are those of IFEval (Zhou et al., 2023) and IFBench (Pyatkin et al., 2025).
Each must take linear time, whatever the reply.
"""
