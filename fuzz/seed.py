"""Fills fuzz/corpus with first inputs and dictionaries, all taken from the project's own files."""

import hashlib
import itertools
import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "fuzz/corpus"
STRING = re.compile(r'(?<!\w)r#"(.*?)"#|(?<!\w)r"([^"]*)"|(?<!\')"((?:[^"\\]|\\.)*)"', re.DOTALL)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}


def texts(*globs):
    return [path.read_text() for glob in globs for path in sorted(ROOT.glob(glob))]


def strings(*globs):
    """The string literals of some Rust files."""

    def unescape(match):
        return chr(int(match[1], 16)) if match[1] else ESCAPES.get(match[2], match[2])

    found = (literal for text in texts(*globs) for literal in STRING.findall(text))
    escape = re.compile(r"\\(?:u\{(\w+)\}|(.))", re.DOTALL)
    return sorted({raw or bare or escape.sub(unescape, plain) for raw, bare, plain in found})


def paired(*columns):
    """A line from each column, until the longest has been used."""
    rows = zip(*map(itertools.cycle, columns))
    return ["\n".join(row) for row in itertools.islice(rows, max(map(len, columns)))]


def requests(recording, users_answer=None):
    """The requests that would make a recording again, or with the user's answer in place of each operator's."""
    for line in map(json.loads, recording.splitlines()[1:-1]):
        [(kind, change)] = line["change"].items()
        caller = {"token": f"s1.{change.get('agent', 0)}", "call": change.get("call")}
        if kind == "opened":
            yield "session.open", change["terms"]
        elif kind == "delegated":
            yield "agent.delegate", {"token": f"s1.{change['parent']}", **change["terms"]}
        elif kind == "decided":
            yield "call.authorize", {**caller, "tool": change["tool"], **line["payload"]}
        elif kind == "reported":
            yield "call.report", {**caller, "outcome": change["outcome"], "result": line.get("payload")}
        elif kind == "answered" and users_answer:
            yield "call.answer", {**caller, **users_answer}
            yield "call.await", caller
        elif kind == "answered":
            yield "approval.resolve", {"approval": f"s1-{change['approval']}", "verdict": change["verdict"]}
            yield "call.await", caller
    yield "agent.describe", {"agent": "s1.0"}


def frames(calls):
    messages = ({"jsonrpc": "2.0", "id": 1, "method": method, "params": params} for method, params in calls)
    return "\n".join(json.dumps(message, separators=(",", ":")) for message in messages)


def write(target, inputs, words):
    folder = CORPUS / target
    folder.mkdir(parents=True, exist_ok=True)
    for data in map(str.encode, inputs):
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words if 0 < len(word) <= 24)
    (CORPUS / f"{target}.dict").write_text("".join(f'"{entry}"\n' for entry in entries))


def main():
    values = strings("shared/tests/policy/*.rs", "shared/tests/engine/bypass/*.rs", "shared/src/amount.rs")

    def like(pattern):
        return [value for value in values if re.search(pattern, value) and "\n" not in value and len(value) < 120]

    recordings = texts("recordings/*.jsonl")
    policies = texts("policies/*.yaml", "recordings/*.yaml", "examples/*.yaml")
    fields = set(re.findall(r"pub (\w+):", "".join(texts("shared/src/protocol/*.rs", "shared/src/record/*.rs"))))
    json_words = ["null", "true", "false", "[]", "{}", "1e3", "-0", "4294967295", r"\u0000", r"\ud800"]
    record_words = [*json_words, *(f'"{field}":' for field in fields), *strings("shared/src/protocol/*.rs")]
    methods = re.findall(r'"([a-z.]+)": ', texts("shared/src/protocol/methods.rs")[0])
    terms = {"scope": {"args": {"read_file": {"path": {"in": ["a/*"]}}}}, "budget": {"usd": 5}, "ttl": "1ms"}
    opening = ("session.open", {"role": "lead", "cwd": "/a", "known": {"account": ["b"]}, **terms})
    answers = [None, {"verdict": "allow"}, {"verdict": "deny"}, {"verdict": "host"}, {"verdict": "host", "for": "session"}]
    stories = [list(requests(recording, answer)) for recording in recordings for answer in answers]
    messages = stories + [[opening, *story[1:4]] for story in stories] + [[(method, {})] for method in methods]
    write("message", map(frames, messages), record_words)
    write("recording", recordings, record_words)
    fragments = [f"version: 1\n{value}\nroles: {{}}" for value in values if "tools:" in value]
    write("policy", policies + fragments, strings("shared/src/policy/*.rs"))

    args = {"invoice": "A", "amount": "120.50", "A": {"total": 120.5, "due": "2030-05-20", "lines": [{"price": 1}]}}
    conditions = strings("shared/src/expression/tests/*.rs")
    inputs = paired([json.dumps(args)], ["facts.invoice[args.invoice]"], conditions)
    write("expression", inputs, strings("shared/src/expression/functions/*.rs", "shared/src/expression/compile/*.rs"))

    globs = ["*", "a?c", "[a-c]*", "[!a]", "{a,b}", r"\*", "**/"]
    sentences = [text for text in strings("shared/src/intent/tests.rs", "shared/tests/provenance.rs") if " " in text]
    said = [f"{sentence.split()[-1]}\n{sentence}" for sentence in sentences if sentence.split()]
    write("text", paired(globs, said) + paired(globs, ["abc", "é", "a/b"], ["b"]), globs + strings("shared/src/intent/lexicon.rs"))
    numbers = like(r'^"?[-+]?[\d.]')
    for target in "integer", "number", "money":
        inputs = paired(["500", "0.3", "1e20", "-1"], numbers) + paired(["500"], numbers, numbers[::-1])
        write(target, inputs, ["79228162514264337593543950335", "0" * 14, "9" * 14, "e-28", "e28", "."])
    flags = {"force": False, "flags": [False], "options": [{"force": False, "refs": [{"force": [False]}]}]}
    write("boolean", [json.dumps(flags), *like(r"^\{\"")], [*json_words, '"force":', '"options":', '"refs":', "."])
    write("any", paired(like(r'^[\[{]"'), numbers + like(r'^[\[{]"')), [*json_words, '"admin"', "100"])
    patterns = ["drafts", "**/.env", "~/.ssh", "/etc/*.conf", "../a/**/b", "[a-c]?"]
    write("path", paired(patterns, ["work/app"], like(r"^[^ :]*/[^ :]*$")), [*patterns, *globs, "/..", "~/state"])
    patterns = ["example.com", "*.example.com", "https://example.com:443/api", "10.*", "[::1]"]
    write("url", paired(patterns, like(r"^\S*(://|\.com)")), [*patterns, "%2e", "%2f", "/..", ";", "xn--", "http://"])
    write("email", paired(["*@example.com", "a?@b.c"], like("@")), [*globs, "@example.com", "=?utf-8?q?a?=", "=40"])
    commands = strings("shared/tests/policy/commands.rs", "shared/tests/engine/bypass/places.rs")
    write("command", commands, commands + strings("shared/src/value/command/*.rs"))
    sql_words = ["/*", "*/", "--", "$$", *strings("shared/src/value/types/sql/*.rs")]
    write("sql", strings("shared/tests/policy/sql.rs"), sql_words)


if __name__ == "__main__":
    main()
