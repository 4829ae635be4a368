"""The training loop: budget, resuming and devices. It imports no Beam."""
