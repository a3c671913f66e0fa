"""One module for each file format. `harness.data.load` picks among them."""
