"""Classes, labelled cells and where they come from, and how they are split into folds."""
