"""Hierarchical Bayesian experience-weighted attraction models."""
