"""From predictions and labels to numbers. Pure array code: no model and no file is opened here."""
