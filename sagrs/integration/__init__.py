"""sagrs in the shapes that scipy, scikit-learn and Optuna expect."""
