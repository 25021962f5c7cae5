"""A model on loopback that follows a script, and a room to ask it about."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The desk runs diagonally, towards the sofa. Someone at the sofa who faces the tv has it on their left.
ROOM = """id,label,xmin,xmax,ymin,ymax,zmin,zmax,yaw,length,width,first_frame
1,Couch,-1,1,0,0.8,-0.5,0.5,,,,7
2,tv,-0.5,0.5,1.8,2.4,4.5,4.6,,,,3
3,desk,2.94,5.06,0,0.75,2.94,5.06,45,2,1,9
4,mug,3.95,4.05,0.75,0.85,3.95,4.05,,,,12
5,chair,-3.2,-2.8,0,0.9,-0.2,0.2,,,,20
6,office chair,3,3.4,0,1,5.2,5.6,,,,1
"""


def call(name, arguments, id="c1"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def parts(request, kind):
    contents = [message["content"] or "" for message in request["messages"]]
    lists = [[{"type": "text", "text": one}] if isinstance(one, str) else one for one in contents]
    return [part[kind] for content in lists for part in content if part["type"] == kind]


def words(request):
    return "\n".join(parts(request, "text"))


def stage(request):
    if "tools" in request:
        return "again" if request["messages"][-1]["role"] == "tool" else "judge"
    signs = {"resolve": "Cues from", "vision": "only the camera's", "geometry": "only the tools'"}
    signs["maps"] = "only the maps"
    return next((name for name, sign in signs.items() if sign in words(request)), "direct")


def consulting(*calls, answer="Answer: 4"):
    """A script that makes these calls, and signs each cue with its source."""
    replies = {"judge": list(calls), "again": "READY", "resolve": answer, "direct": answer}
    return lambda request: replies.get(stage(request), f"noted-{stage(request)}")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.script(request)
        message = {"tool_calls": reply} if isinstance(reply, list) else {"content": reply}
        body = {"choices": [{"message": message}], "usage": {"prompt_tokens": 10, "completion_tokens": 1}}
        failed = isinstance(reply, int)
        self.send_response(reply if failed else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": {"message": "it broke"}} if failed else body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    """Its ``script`` gives text, a list of tool calls or an HTTP status for each request."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests = []
        server.flags = [
            "--base-url",
            f"http://127.0.0.1:{server.server_port}/v1",
            "--model",
            "m",
            "--retries",
            "0",
        ]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
