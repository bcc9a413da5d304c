"""A small time-delay neural network that scores HMM states in place of their Gaussians."""
