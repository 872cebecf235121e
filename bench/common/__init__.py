"""What every benchmark uses: cases, their memory, the libraries under test, timing and tables."""
