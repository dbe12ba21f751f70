"""Simulators: integer-only firmware, and a hearing aid."""
