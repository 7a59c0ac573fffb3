"""A stand-in model on loopback. It has the parent start agents, and notes the tools in each child's request."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.compat.sandbox import PATIENCE, RigError

PROMPT = "compat-parent"
_MARKER = re.compile(r"compat-child-(\d+)")
_WAVE = 10  # the tools limit how many agents run at once
_QUIET = 10


class StandIn:
    """For one start of a tool.

    `call(name, task)` gives the tool call that starts an agent, as its name and arguments. `farewell` is the call with
    which a child must end, if any. `background` says that the parent goes on before its children have asked.
    """

    def __init__(self, api, names=(), call=None, *, farewell=None, background=False):
        self.request = None
        """The parent's first."""
        self.offered = {}
        """The tools of each agent that started."""
        self._api, self._names, self._call = api, list(names), call
        self._farewell, self._background = farewell, background
        self._issued = 0
        self._asked = threading.Condition()
        self._done = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def wait(self, process):
        """Until the parent has nothing more to start, or the tool has ended."""
        deadline = time.monotonic() + PATIENCE
        while not self._done.wait(0.1) and process.poll() is None:
            if time.monotonic() > deadline:
                raise RigError(f"The tool was still busy after {PATIENCE} s.")
        if self.request and not self._done.is_set():
            raise RigError("The tool ended before it had started every agent.")

    def _answer(self, text):
        request = json.loads(text)
        tools, calls = self._api.tools(request), []
        if PROMPT in text:
            if tools:  # a request without any is for a title or the like
                calls = self._next_wave(request)
        elif marker := _MARKER.search(text):
            with self._asked:
                self.offered.setdefault(self._names[int(marker[1])], set()).update(tools)
                self._asked.notify_all()
            calls = [(f"end{marker[1]}", *self._farewell)] if self._farewell else []
        return self._api.reply(request, calls)

    def _next_wave(self, request):
        self.request = self.request or request
        wave = range(self._issued, min(self._issued + _WAVE, len(self._names)))
        self._issued += len(wave)
        if not wave:
            with self._asked:
                while self._background and len(self.offered) < len(self._names) and self._asked.wait(_QUIET):
                    pass
            self._done.set()
        return [(f"call{index}", *self._call(self._names[index], f"compat-child-{index}")) for index in wave]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.answer(self.rfile.read(int(self.headers["Content-Length"])).decode())
        streamed = isinstance(answer, list)
        body = ("".join(map(_event, answer)) if streamed else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # the tool is killed as soon as it has told us enough
            return

    def log_message(self, *_):
        pass


def _event(data):
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def texts(value):
    """Every string in a request."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)
