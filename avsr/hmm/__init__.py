"""GMM-HMMs: models, networks, search and training."""
