"""CTranslate2 with no server: a line of JSON in, a line out. Usage: direct.py THREADS"""

import json
import sys

from benchmarks.peers.engine import PeerEngine

if __name__ == "__main__":
    threads = int(sys.argv[1])
    engine = PeerEngine() if threads == 1 else PeerEngine(replicas=1, threads=threads)
    for line in sys.stdin:
        translations = engine.translate(json.loads(line))
        print(json.dumps(translations), flush=True)
