"""Just enough of an editor to drive `subagentd lsp` over its pipes."""

import json
import queue
import subprocess
import threading
from os import PathLike
from urllib.parse import unquote

from tests.support.forking import Process
from tests.support.scratch import COMMAND, PATIENCE

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8", "utf-16"]},
    "workspace": {"workspaceEdit": {"resourceOperations": ["rename"]}},
    "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}},
}


class Editor:
    def __init__(self, scratch, folders=("ws",), command=COMMAND, capabilities=CAPABILITIES):
        """`command` is a program, or a list that `patched` made. With `capabilities=None` nothing is sent yet."""
        self.scratch = scratch
        self.shown = {}
        self.received = []
        self._messages = queue.Queue()
        self._version = 0
        self.process = Process(
            [*([command] if isinstance(command, str | PathLike) else command), "lsp"],
            env=scratch.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        threading.Thread(target=self._read, daemon=True).start()
        if capabilities is not None:
            self.initialize(folders, capabilities)

    def initialize(self, folders, capabilities, **more):
        folders = list(map(self.folder, folders))
        result = self.request("initialize", capabilities=capabilities, workspaceFolders=folders, **more)
        self.capabilities = result["capabilities"]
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
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def _next(self):
        message = self._messages.get(timeout=PATIENCE)
        self.received.append(message)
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
        return self.reply(method, **params)["result"]

    def reply(self, method, **params):
        self._send(id=1, method=method, **({"params": params} if params else {}))
        return self.next_reply()

    def next_reply(self):
        while "method" in (message := self._next()):
            if message["method"] == "workspace/applyEdit":
                self._send(id=message["id"], result={"applied": True})
        return message

    def sent(self, method):
        """The parameters of each such message from the server so far."""
        return [message["params"] for message in self.received if message.get("method") == method]

    def message(self):
        """Wait for the first message to the user, and return its text."""
        return self.first("window/showMessage")["message"]

    def first(self, method):
        while not (messages := self.sent(method)):
            self._next()
        return messages[0]

    def open(self, path, text, language="markdown"):
        self.notify("textDocument/didOpen", textDocument=self.document(path, languageId=language, version=0, text=text))

    def type(self, path, text):
        self._version += 1
        document = self.document(path, version=self._version)
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def at(self, feature, path, line, character=0, **context):
        position = {"line": line, "character": character}
        if feature == "codeAction":
            more = {"range": {"start": position, "end": position}, "context": {"diagnostics": [], **context}}
        else:
            more = {"position": position}
        return self.request(f"textDocument/{feature}", textDocument=self.document(path), **more)

    def offers(self, path, line, character):
        return [item["insertText"] for item in self.at("completion", path, line, character)["items"]]

    def shows(self, path, *codes):
        """Wait until exactly these codes are shown for a file, and return the diagnostics."""
        while path not in self.shown or sorted(one["code"] for one in self.shown[path]) != sorted(codes):
            self._next()
        return self.shown[path] or True
