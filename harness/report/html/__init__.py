"""Self-contained HTML pages. `page` and `charts` serve any kind of report; the rest makes that of one run."""
