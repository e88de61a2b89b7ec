"""From values to the features that members learn from, and from rows to folds and samples."""
