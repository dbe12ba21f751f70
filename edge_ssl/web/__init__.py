"""The small local server that the live page and the labelling page share."""
