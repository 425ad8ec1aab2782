"""What makes reading faster. Deleting it changes nothing else."""
