"""sagrs in the shapes that scipy and scikit-learn expect."""
