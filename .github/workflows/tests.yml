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
      - run: make "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
