"""The side cache and the HDF5 feature store."""
