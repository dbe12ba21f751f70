"""Benchmarks, and the scripts that rebuild models/. Run them as `python -m tools.NAME`."""
