"""nginx, which serves a server under /mt/ and changes its Host. A file in its folder breaks the way there."""

import socket
import subprocess
from contextlib import contextmanager

import requests

from benchmarks.ports import free_ports
from tests.servers import wait_for

CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; client_body_temp_path body; proxy_temp_path proxy; client_max_body_size 0;
  fastcgi_temp_path unused; uwsgi_temp_path unused; scgi_temp_path unused;
  server {{
    listen 127.0.0.1:{port};
    location /mt/ {{
      set $upstream {server};
      if (-f {folder}/refuses) {{ set $upstream http://127.0.0.1:{refusing}; }}
      if (-f {folder}/hangs) {{ set $upstream http://127.0.0.1:{hanging}; }}
      rewrite ^/mt(/.*)$ $1 break;
      proxy_pass $upstream;
    }}
  }}
}}
"""


@contextmanager
def reverse_proxy(nginx, server, folder):
    """Run nginx and give its URL. With a file "refuses" or "hangs" in the folder, the server seems to do that."""
    with socket.socket() as refusing, socket.create_server(("127.0.0.1", 0)) as hanging:
        refusing.bind(("127.0.0.1", 0))
        [port] = free_ports(1)
        ports = {"port": port, "refusing": refusing.getsockname()[1], "hanging": hanging.getsockname()[1]}
        (folder / "nginx.conf").write_text(CONFIG.format(server=server.url, folder=folder, **ports))
        with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "errors"]) as process:
            try:
                url = f"http://127.0.0.1:{port}/mt/"
                wait_for(lambda: requests.get(url, timeout=60).ok)
                yield url
            finally:
                process.kill()
