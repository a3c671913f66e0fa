"""The examples that are not run. Each is named by a regular expression that is found in its text."""

import re

NOT_RUN = {
    "installs software": [r"\bpip install ", "^python3 -m venv ", r"^\. \.venv/bin/activate$", "^micromamba "],
    "runs these tests, or the timings": ["^make ", r"^python -m tests\.speed\."],
    "takes the reader's own key": ["^export GEMINI_API_KEY=", "^hf auth login$"],
    "downloads weights": ["--model (hf|vlm):", 'model="vlm:', "--model droneground:"],
    "needs a GPU": ["--device cuda"],
    "needs a Ray cluster": ["--ray ", "^ray start "],
    "needs OpenMMLab's environment": ["--model mmdet:"],
    "renders a whole benchmark": ["^harness data build .*--seed "],
    "renders hundreds of images": ["^harness data export .*--split train", r"train_split\(\d{3}"],
    "trains for minutes": ["^harness train ", r"train_detector\(", "^harness study run "],
    "scores ten runs on the whole of test": ["^harness study report submissions/"],
    "serves until Ctrl-C": ["^harness leaderboard serve", "^harness data review (?!.*--rates)"],
}
PATTERNS = [pattern for patterns in NOT_RUN.values() for pattern in patterns]


def is_run(example):
    return not any(re.search(pattern, example.text) for pattern in PATTERNS)
