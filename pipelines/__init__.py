"""Beam jobs, storage and the command line of whybeam."""
