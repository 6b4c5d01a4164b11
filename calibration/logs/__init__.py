"""Learns from the verdicts that a cascade's log already holds."""
