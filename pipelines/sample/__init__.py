"""Synthetic reviews for the demos and the tests."""
