"""Labelling a whole collection by listening to a small part of it."""
