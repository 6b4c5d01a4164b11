"""Constraints on a reply that a program can check, as in IFEval and IFBench."""
