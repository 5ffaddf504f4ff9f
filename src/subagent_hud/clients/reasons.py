"""Why an agent failed, in a few words."""

KNOWN = (
    ("rate limit", ("rate limit", "rate_limit", "too many requests")),
    ("usage limit", ("usage limit", "hit your limit", "limit reached", "credit balance", "quota")),
    ("overloaded", ("overloaded",)),
    ("context too long", ("prompt is too long", "context length", "context window")),
    ("denied by a rule", ("denied by permission",)),
    ("refused by a hook", ("pretooluse",)),
    ("invalid launch", ("inputvalidationerror",)),
    ("timed out", ("timed out", "timed_out")),
)


def brief_reason(message: str) -> str:
    lowered = message[:600].lower()
    for reason, signs in KNOWN:
        if any(sign in lowered for sign in signs):
            return reason
    if "agent type" in lowered and "not found" in lowered:
        return "unknown agent type"
    words = [word.strip("():,.") for word in lowered.split()]
    for before, word in zip(["error", *words], words, strict=False):
        if before in ("error", "status", "http", "rejected") and len(word) == 3 and word.isdigit() and word[0] in "45":
            return "rate limit" if word == "429" else f"API error {word}"
    if "api error" in lowered or '"error"' in lowered or "invalid_request" in lowered:
        return "API error"
    first_line = message.strip().removeprefix("Error: ").partition("\n")[0]
    return " ".join(first_line[:60].split()[:6]).rstrip(".:,")
