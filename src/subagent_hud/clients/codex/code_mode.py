"""In code mode the model's only tool runs JavaScript, so the real calls exist only in that source."""

import re

from subagent_hud.fields import Json, parse_object

STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
CALL = re.compile(rf"{STRING}|//[^\n]*|\btools\.(\w+)\s*\(\s*", re.DOTALL)
TOKEN = re.compile(rf"{STRING}|\w+|\S", re.DOTALL)
LONGEST_ARGUMENTS = 20_000
MOST_CALLS = 200


def inner_calls(source: str) -> list[tuple[str, Json]]:
    """Each tool that the source names outside strings and comments, with its arguments if they are literal."""
    matches = [match for match in CALL.finditer(source) if match[1]][:MOST_CALLS]
    return [(match[1], _literal(source[match.end() : match.end() + LONGEST_ARGUMENTS])) for match in matches]


def _literal(source: str) -> Json:
    tokens: list[str] = []
    depth = 0
    for match in TOKEN.finditer(source):
        token = match[0]
        if token[0] in "'`":
            token = '"' + re.sub(r'\\.|["\n]', _escape, token[1:-1]) + '"'
        elif token == ":" and tokens and not tokens[-1].startswith('"'):
            tokens[-1] = f'"{tokens[-1]}"'
        elif token in "]}" and tokens[-1:] == [","]:
            tokens.pop()
        tokens.append(token)
        depth += (token in "[{") - (token in "]}")
        if depth <= 0:
            break
    literal = "".join(tokens)
    return parse_object(f'{{"input": {literal}}}' if literal.startswith('"') else literal)


def _escape(match: re.Match[str]) -> str:
    return {'"': '\\"', "\n": "\\n", "\\'": "'", "\\`": "`"}.get(match[0], match[0])
