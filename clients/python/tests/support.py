"""The real programs that the tests run, all on loopback."""

import http.server
import os
import re
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

from wf_client import Client

TESTS = Path(__file__).parent
REPOSITORY = TESTS.parents[2]
WF = Path(
    os.environ.get("WF_BINARY") or REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/wf"
).absolute()
SCRIPTS = Path(sys.executable).parent
CLIENT, BACKEND, ADMIN, DEE = (f"{name}-token-for-the-tests" for name in ("client", "backend", "admin", "dee"))
WEBHOOK_SECRET = "whsec_c2VjcmV0LW9mLXRoZS10ZXN0cy1vbmx5"


def eventually(probe):
    """Polls until `probe` gives something. The limit is only so that a hang fails the test."""
    deadline = time.monotonic() + 60
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Program:
    def __init__(self, folder, command, variables, ready):
        self.folder, self.command, self.ready = folder, command, ready
        # No setting of the developer's may point a program at a real service.
        self.variables = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | variables
        self.log_file = folder / f"{Path(command[0]).name}.log"
        self.log_file.touch()
        self.process = None

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def start(self):
        earlier = self.log.count(self.ready)
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        eventually(lambda: self.log.count(self.ready) > earlier or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()


class Worker(Program):
    def __init__(self, folder, workflow, *options, **variables):
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        variables |= {
            "WF_MODEL": "lexical",
            "WF_CLIENT_TOKEN": CLIENT,
            "WF_BACKEND_TOKEN": BACKEND,
            "WF_ADMIN_TOKEN": ADMIN,
            "WF_APPROVERS": f"dee:supervisor+handoff:{DEE}",
            "WF_WEBHOOK_SECRET": WEBHOOK_SECRET,
        }
        super().__init__(folder, [WF, "run", workflow, "--listen", address, *options], variables, "listening on")
        self.admin = Client(self.url, ADMIN)

    def deeds(self):
        """The writes of desk.ron."""
        with closing(sqlite3.connect(self.folder / ".wf/desk.log.sqlite")) as database:
            return [what for (what,) in database.execute("select what from deeds")]


class Server(http.server.ThreadingHTTPServer):
    """`answer(request, body)` gives a status, headers and a body, or `None` to drop the connection."""

    def __init__(self, answer):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                reply = answer(self, self.rfile.read(int(self.headers.get("content-length", 0))))
                if reply is None:
                    return
                status, headers, body = reply
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Channels(Program):
    """`wf-channels`, with a worker that posts its webhook there."""

    def __init__(self, folder, names, variables):
        address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{address}"
        self.worker = Worker(folder, TESTS / "desk.ron", "--webhook", f"{self.url}/wf")
        command = [SCRIPTS / "wf-channels", *names, "--wf", self.worker.url, "--listen", address]
        variables = {"WF_CLIENT_TOKEN": CLIENT, "WF_WEBHOOK_SECRET": WEBHOOK_SECRET, **variables}
        super().__init__(folder, command, variables, "listening on")

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.folder / "wf-channels.sqlite")) as database, database:
            return database.execute(query, values).fetchall()

    def settle(self):
        """Waits until nothing that it has taken is left to do."""
        eventually(lambda: not self.sql("select 1 from conversations where due < ?", time.time() + 3600))

    def sessions_of(self, sender):
        return [it for (it,) in self.sql("select session from conversations where sender = ? order by rowid", sender)]

    def session_of(self, sender):
        (session,) = self.sessions_of(sender)
        return session


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / "guides" / page).read_text(), re.DOTALL)
