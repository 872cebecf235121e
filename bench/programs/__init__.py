"""Whole jobs, each in a process of its own. The jobs are in jobs/, and know nothing of blastoff."""
