"""Flow, strain, interpolation, apexes and residual sums, on arrays."""
