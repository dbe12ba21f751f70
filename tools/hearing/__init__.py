"""The hearing aid's model and benchmarks."""
