"""The `aerial` test set: nadir tiles of nine kinds of place, with labelled vehicles."""
