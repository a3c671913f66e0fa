"""Runs one small Ray node on loopback until its standard input closes. Its argument is JSON of more parameters."""

import json
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

from harness.runs.cluster.session import reticent

if __name__ == "__main__":
    own = json.loads(sys.argv[1])
    small = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": 100_000_000}
    quiet = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
    parameters = RayParams(node_ip_address="127.0.0.1", **quiet, **small, **own)
    with reticent():
        node = Node(parameters, head="gcs_address" not in own)
    print(node.gcs_address, flush=True)
    sys.stdin.read()
