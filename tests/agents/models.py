"""The far host, with mock models at the APIs of Anthropic, OpenAI and Google, and forge.py's git server.

Each asks for the shell command in /run/far/command, then for one new file, and then ends its turn.
The last request of a conversation, with all its tool results, is kept in /run/far/conversation.
"""

import json
from pathlib import Path

import far
import forge

FILE = "edited.txt"
PATCH = f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {FILE}\n+text\n*** End Patch\nEND"


def command():
    return Path(far.STATE, "command").read_text().strip()


def keep(request, results):
    Path(far.STATE, "conversation").write_text(json.dumps({"request": request, "results": results}))


def anthropic(request):
    parts = [part for message in request["messages"] if isinstance(message["content"], list) for part in message["content"]]
    results = [part for part in parts if part["type"] == "tool_result"]
    tools = {tool["name"] for tool in request.get("tools", [])}
    steps = [("Bash", {"command": command()}), ("Write", {"file_path": FILE, "content": "text\n"})]
    if "exec" in tools:
        steps = [("exec", {"command": command()}), ("write", {"path": FILE, "content": "text\n"})]
    block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}, "end_turn"
    if steps[0][0] in tools:
        keep(request, results)
        for name, values in steps[len(results):][:1]:
            block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": name, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(values)}, "tool_use"
    message = {"id": f"msg_{len(results)}", "type": "message", "role": "assistant", "model": request["model"],
               "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}
    return [{"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}},
            {"type": "message_stop"}]


def openai(request):
    results = [item for item in request["input"] if item.get("type", "").endswith("call_output")]
    item = {"type": "message", "role": "assistant", "id": "m", "content": [{"type": "output_text", "text": "done"}]}
    keep(request, results)
    for step in [command(), PATCH][len(results):][:1]:
        item = {"type": "function_call", "call_id": f"c{len(results)}", "name": "exec_command",
                "arguments": json.dumps({"cmd": step})}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [{"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r", "usage": usage}}]


def google(request):
    results = [part for content in request["contents"] for part in content["parts"] if "functionResponse" in part]
    steps = [("run_shell_command", {"command": command()}), ("write_file", {"file_path": FILE, "content": "text\n"})]
    part = {"text": "done"}
    keep(request, results)
    for name, values in steps[len(results):][:1]:
        part = {"functionCall": {"name": name, "args": values}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
             "usageMetadata": {"totalTokenCount": 2}}]


class Models(forge.Forge):
    def say(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        if ".git/" in self.path:
            return self.serve()
        # Codex tries a WebSocket first, and takes this for a no.
        self.say(426 if "Upgrade" in self.headers else 200, "application/json", "{}")

    def do_POST(self):
        if ".git/" in self.path:
            return self.serve()
        far.note("requests", json.dumps({"target": self.path, "headers": [f"{n.lower()}: {v}" for n, v in self.headers.items()]}))
        body, path = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.path.split("?")[0]
        for end, model in ("/messages", anthropic), ("/responses", openai), (":streamGenerateContent", google):
            if path.endswith(end):
                events = [(f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n"
                          for each in model(json.loads(body))]
                return self.say(200, "text/event-stream", "".join(events))
        self.say(200, "application/json", '{"input_tokens": 1, "totalTokens": 1}')


far.main(Models)
