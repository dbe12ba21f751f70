"""The whole path on generated sounds."""
