"""Fitted models to and from scikit-learn, with their statistics."""
