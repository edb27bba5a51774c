"""A scripted MCP server over HTTP on loopback, for what the SDK's own server will not do. It speaks 2025-06-18."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def definition(name, **more):
    return {"name": name, "inputSchema": {"type": "object"}} | more


def text(text):
    return {"result": {"content": [{"type": "text", "text": text}]}}


class McpServer(ThreadingHTTPServer):
    """Lists `pages`, each under its cursor. `answer(params)` gives a result or an error, or a status and headers."""

    def __init__(self, *tools, answer=lambda _: text("ok"), pages=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.answer = pages or {None: {"tools": list(tools)}}, answer
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.sessions, self.started, self.headers = set(), 0, {}
        self.cancelled = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cancelled.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, message = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, params, server.headers = message["method"], message.get("params") or {}, self.headers
        headers = {}
        if method == "initialize":
            server.started += 1
            headers = {"Mcp-Session-Id": str(server.started)}
            server.sessions.add(str(server.started))
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "scripted", "version": "1"}}
            reply = {"result": {"protocolVersion": "2025-06-18"} | about}
        elif (session := self.headers["Mcp-Session-Id"]) not in server.sessions:
            reply = 404 if session else 400, {}
        elif "id" not in message:
            if method == "notifications/cancelled":
                server.cancelled.set()
            reply = 202, {}
        else:
            reply = {"result": server.pages[params.get("cursor")]} if method == "tools/list" else server.answer(params)
        if isinstance(reply, tuple):
            return self._send(*reply)
        body = json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply).encode()
        return self._send(200, headers | {"Content-Type": "application/json"}, body)

    def do_GET(self):
        self._send(405, {})

    do_DELETE = do_GET

    def _send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
