"""Grids of seeded jobs, on threads or a cluster, that resume after a stop. Nothing here knows a model."""
