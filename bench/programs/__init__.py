"""Whole programs, each in a process of its own. The unmodified programs are in scripts/."""
