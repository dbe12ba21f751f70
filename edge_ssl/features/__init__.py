"""What training and annotation compute from audio once: frames, fingerprints, embeddings."""
