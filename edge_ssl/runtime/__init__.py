"""The streaming classifier, its events, and where they go."""
