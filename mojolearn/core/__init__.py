"""What all estimators share: the fitted model, training and prediction, storage and merging."""
