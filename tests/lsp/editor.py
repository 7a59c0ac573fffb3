"""Just enough of an editor to drive `subagentd lsp` over its pipes."""

import json
import queue
import subprocess
import threading
from urllib.parse import unquote

from tests.support.scratch import COMMAND, PATIENCE

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8", "utf-16"]},
    "workspace": {"workspaceEdit": {"resourceOperations": ["rename"]}},
}


class Editor:
    def __init__(self, scratch, folders=("ws",), command=COMMAND):
        self.scratch = scratch
        self.shown = {}
        self._messages = queue.Queue()
        self._version = 0
        self.process = subprocess.Popen(
            [command, "lsp"], env=scratch.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        threading.Thread(target=self._read, daemon=True).start()
        folders = list(map(self.folder, folders))
        self.capabilities = self.request("initialize", capabilities=CAPABILITIES, workspaceFolders=folders)[
            "capabilities"
        ]
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def _read(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self._messages.put(json.loads(stream.read(int(header.split(b":")[1]))))

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def _next(self):
        message = self._messages.get(timeout=PATIENCE)
        if message.get("method") == "textDocument/publishDiagnostics":
            self.shown[self.path(message["params"]["uri"])] = message["params"]["diagnostics"]
        return message

    def path(self, uri):
        return self.scratch.relative(unquote(uri.removeprefix("file://")))

    def folder(self, path):
        return {"name": path, **self.document(path)}

    def document(self, path, **more):
        return {"uri": (self.scratch / path).as_uri(), **more}

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        self._send(id=1, method=method, **({"params": params} if params else {}))
        while "method" in (message := self._next()):
            pass
        return message["result"]

    def open(self, path, text):
        self.notify(
            "textDocument/didOpen", textDocument=self.document(path, languageId="markdown", version=0, text=text)
        )

    def type(self, path, text):
        self._version += 1
        document = self.document(path, version=self._version)
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def at(self, feature, path, line, character=0):
        position = {"line": line, "character": character}
        if feature == "codeAction":
            more = {"range": {"start": position, "end": position}, "context": {"diagnostics": []}}
        else:
            more = {"position": position}
        return self.request(f"textDocument/{feature}", textDocument=self.document(path), **more)

    def shows(self, path, *codes):
        """Wait until exactly these codes are shown for a file, and return the diagnostics."""
        while path not in self.shown or sorted(one["code"] for one in self.shown[path]) != sorted(codes):
            self._next()
        return self.shown[path] or True
