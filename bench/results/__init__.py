"""Measured cases: recording, ranking, tables and the plot."""
