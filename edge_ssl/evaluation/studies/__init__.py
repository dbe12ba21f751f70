"""Comparisons of methods, features and classifiers."""
