"""Runs evaluators that were written for other products."""
