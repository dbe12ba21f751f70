"""Metrics, reports and studies."""
