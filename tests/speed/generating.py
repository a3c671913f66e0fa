"""How far editing evens out a set from the tests' stand-in for Gemini: `python -m tests.speed.generating`."""

import argparse
import contextlib
import os
import statistics
import tempfile
import threading
import time
from collections import deque
from http.server import ThreadingHTTPServer

from harness.synthesis.generative.pipeline import generate
from tests.gemini_server import KEY, Handler
from tests.synthesis.generative.configs import gemini_config
from tests.synthesis.generative.service import FAVOURITES, Service


def measure(server, images, edits, seed):
    server.answer = Service(side=64)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        config = gemini_config(images=images, edits=edits, seed=seed)
        counted = generate(config, dry_run=True).paid_calls_due
        outcome = generate(config, quiet=True)
        start = time.process_time()
        generate(config, dry_run=True)
    print(
        f"{images} images, {edits} edits, seed {seed}: kept {outcome.generated.kept} and {outcome.edited.kept}; "
        f"{outcome.spent} of {counted} calls; replayed in {time.process_time() - start:.2f} CPU s"
    )
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=300)
    parser.add_argument("--edits", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = deque(maxlen=0)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        os.environ.update(GOOGLE_GEMINI_BASE_URL=address, GOOGLE_API_KEY=KEY, no_proxy="127.0.0.1")
        edited = [measure(server, asked.images, asked.edits, seed) for seed in range(asked.seeds)]
        longer = [measure(server, asked.images + asked.edits, 0, seed) for seed in range(asked.seeds)]
    print("| Attribute | Before | After the edits | After as many more generations |\n|---|---|---|---|")
    for name in FAVOURITES:
        columns = (
            [getattr(one.histograms[name], when) for one in outcomes]
            for outcomes, when in ((edited, "spread_before"), (edited, "spread_after"), (longer, "spread_after"))
        )
        cells = (f"{statistics.fmean(one):.0%} ({100 * min(one):.0f}–{100 * max(one):.0f})" for one in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
