"""CTranslate2 with no server: a line of JSON in, a line out. Usage: direct.py THREADS"""

import json
import sys

from benchmarks.peers.engine import Engine

if __name__ == "__main__":
    threads = int(sys.argv[1])
    engine = Engine() if threads == 1 else Engine(replicas=1, threads=threads)
    for line in sys.stdin:
        print(json.dumps(engine.translate(json.loads(line))), flush=True)
