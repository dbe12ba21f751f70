"""Learning on the device, in NumPy, from no labels and no stored audio."""
