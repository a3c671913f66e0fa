name: Tests

on:
  push:
    branches: [main]
    paths-ignore: [submissions/**, leaderboard/verified/**]
  pull_request:
    paths-ignore: [submissions/**]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [test, lint, test-all]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The browser tests use the `chromium` that the runner's image puts on the PATH.
      - run: make "$TARGET"
        env:
          PIP_NO_CACHE_DIR: "1"  # torch's wheels would otherwise lie on the small disk twice
          TARGET: ${{ matrix.target }}
