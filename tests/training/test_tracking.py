import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.runs import QUICK, command


@pytest.fixture
def refusing_server():
    """Stands in for W&B on this machine. It notes each request's credentials, and refuses them."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.credentials.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(401)
            self.end_headers()
            self.wfile.write(json.dumps({"errors": [{"message": "no such user"}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.credentials = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("logged_in", [False, True])
def test_wandb_goes_online_only_when_logged_in_and_never_stops_a_run(
    workdir, refusing_server, logged_in
):
    key = "0123456789" * 4
    (workdir / "netrc").write_text(
        f"machine 127.0.0.1:{refusing_server.server_port} login user password {key}\n" * logged_in
    )
    unset = ("WANDB_MODE", "WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in unset} | {
        "WANDB_BASE_URL": f"http://127.0.0.1:{refusing_server.server_port}",
        "NETRC": str(workdir / "netrc"),
    }
    finished = command("train", *QUICK, "tasks=tictactoe", "hydra.run.dir=run", env=environment)
    assert finished.returncode == 0, finished.stderr
    assert any(refusing_server.credentials) == logged_in
    assert ("W&B cannot be reached" in finished.stderr) == logged_in
    assert len(list(workdir.glob("run/wandb/offline-run-*/*.wandb"))) == 1
    files = [each for each in workdir.glob("run/**/*") if each.is_file()]
    assert not [each for each in files if key.encode() in each.read_bytes()]
