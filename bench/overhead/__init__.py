"""What the preload costs: start-up, and calls that stay on the CPU."""
