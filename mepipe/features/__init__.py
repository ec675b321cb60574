"""What is computed for one sample. The pipeline and `predict` both call these functions."""
