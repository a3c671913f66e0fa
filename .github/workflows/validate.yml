name: Validate

# `pull_request` gives a fork no secrets. It runs on every pull request, so that it can be a required check.
on: pull_request

permissions:
  contents: read

concurrency:
  group: validate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      HEAD: ${{ github.event.pull_request.head.sha }}
      ACTOR: ${{ github.event.pull_request.user.login }}
      ASSOCIATION: ${{ github.event.pull_request.author_association }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # From here on the files are the base branch's. The pull request's are read from git's objects, as data.
      - name: Switch to the base branch's code
        run: git switch --detach "$BASE"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: pip install .
      - name: Validate
        run: >-
          harness validate --base "$BASE" --head "$HEAD" --actor "$ACTOR" --association "$ASSOCIATION"
          --summary "$GITHUB_STEP_SUMMARY"
