"""Audio in: decoding, resampling, and the microphone, pipe and file sources."""
