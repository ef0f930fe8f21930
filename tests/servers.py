"""Real nmtserve processes for the tests."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import requests

from benchmarks.ports import free_ports

NMTSERVE = [sys.executable, "-m", "nmtserve"]
CLEAN_ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("NMTSERVE_")}


def triton_flags(ports):
    """Return the options that give Triton these ports for HTTP, gRPC and metrics."""
    return [f"--triton-{name}-port={port}" for name, port in zip(("http", "grpc", "metrics"), ports, strict=True)]


def wait_for(condition, seconds=60):
    """Call `condition` until its result is true, and return that. A refused connection counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(requests.ConnectionError):
            if result := condition():
                return result
        time.sleep(0.05)
    raise TimeoutError


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def children_running(parent, words):
    """Return the children whose command line contains `words`."""
    found = []
    for child in parent.children():
        # A process that is starting or ending has no command line, or is gone when asked for it.
        with contextlib.suppress(psutil.NoSuchProcess):
            if words in " ".join(child.cmdline()):
                found.append(child)
    return found


def metric(url, name):
    """Return the sum of a metric over all its labels."""
    page = requests.get(f"{url}/metrics", timeout=120).text
    values = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", page, re.MULTILINE)
    return sum(map(float, values))


def sentences(count, start=0):
    """Return sentences that differ, so that no cache answers them."""
    return [f"The train to the old town leaves from platform {n} in the evening." for n in range(start, start + count)]


def edit_config(version_folder, **values):
    """Set keys in a model's config.json."""
    file = version_folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | values))


def add_relabelled(repository, name, source, targets):
    """Add a copy of the starter that claims other languages. `targets` says which it really writes for each."""
    folder = shutil.copytree(repository / "t5-small", repository / name) / "1"
    languages = {"sources": {source: "English"}, "targets": targets}
    edit_config(folder, source=source, target=next(iter(targets)), languages=languages)


class Process:
    """A running nmtserve command. Leaving its block ends it, and prints the end of its log."""

    def __init__(self, arguments, log, environment=None):
        self.log_file = log
        with log.open("ab") as output:
            store = {"NMTSERVE_DATABASE_URL": f"sqlite:///{log}.db"}
            environment = CLEAN_ENVIRONMENT | store | (environment or {})
            self.process = psutil.Popen(
                [*NMTSERVE, *arguments], stdout=output, stderr=subprocess.STDOUT, env=environment
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # Killing is quicker than draining, and its clean-up has a test of its own.
        if self.process.poll() is None:
            family = self.family()
            self.process.send_signal(signal.SIGKILL if "serve" in self.process.cmdline() else signal.SIGHUP)
            self.process.wait()
            wait_for(lambda: not any(map(is_alive, family)))
        print(self.log[-4000:])

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def family(self):
        """Return all living descendants."""
        return [child for child in self.process.children(recursive=True) if is_alive(child)]

    def named(self, name):
        """Return the descendants whose program name starts with `name`."""
        found = []
        for child in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):  # it has ended since it was listed
                if child.name().startswith(name):
                    found.append(child)
        return found

    def model_processes(self):
        return self.named("triton_python")


class Server(Process):
    """A running `nmtserve serve`, and a client for it."""

    def __init__(self, arguments, port, log, environment=None):
        super().__init__(["serve", f"--port={port}", *arguments], log, environment)
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    @classmethod
    def embedded(cls, repository, log, *arguments, environment=None):
        """Start a server with a Triton of its own, on free ports."""
        port, *ports = free_ports(4)
        server = cls([f"--model-repository={repository}", *triton_flags(ports), *arguments], port, log, environment)
        server.triton_http, server.triton_grpc, server.triton_metrics = (f"127.0.0.1:{port}" for port in ports)
        return server

    def wait_until_ready(self):
        wait_for(lambda: self.get("/status").json() == {"status": "ready"})
        return self

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=120, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, **{"timeout": 120, **options})

    def send(self, texts, **config):
        """Post texts, or whole `src` items, to /translate, and return the response."""
        source = [text if isinstance(text, dict) else {"text": text} for text in texts]
        return self.post("/translate", {"src": source, "options": {"config": config}})

    def hypotheses(self, text, **config):
        response = self.send([text], **config)
        assert response.status_code == 200, response.text
        return response.json()["tgt"][0]

    def translate(self, text, **config):
        return self.hypotheses(text, **config)[0]["text"]

    def translates(self, text="The door is open."):
        """Return whether the text is translated at all. The words differ from one processor to the next."""
        return self.translate(text) not in ("", text)

    def text_workers(self):
        return [child for model in self.model_processes() for child in model.children() if is_alive(child)]

    def metric(self, name):
        return metric(self.url, name)

    def settled_metric(self, name):
        """Return a metric once it has stopped changing. The model publishes four times a second."""
        before = None
        while (now := self.metric(name)) != before:
            before = now
            time.sleep(1.5)
        return now
