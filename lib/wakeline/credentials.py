"""Find the secrets in a text. On the hook's path.

There are no regular expressions here: importing re would add half to a hook call. Each finder
looks a bounded way around a landmark and resumes after what it consumed, so time is linear.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Spans = Iterator[tuple[int, int]]

_DIGITS = "0123456789"
_ALPHANUMERIC = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" + _DIGITS
_WORD = _ALPHANUMERIC + "_-"
_DOTTED = _WORD + "."
_BASE64 = _DOTTED + "+/=~"
_SPACE = " \t\r\n"

# A provider's prefixes, the least that follows them, and what that is made of.
_TOKENS = (
    ("AKIA ASIA", 16, _ALPHANUMERIC),
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt-", 20, _WORD),
    ("xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", 10, _WORD),
    ("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 16, _WORD),
    ("sk-ant- sk-proj- AIza GOCSPX- pypi-Ag dckr_pat_ dop_v1_ shpat_ lin_api_ sbp_", 20, _WORD),
    ("hf_ npm_ gsk_ r8_ xai- pplx- ntn_ dapi", 30, _ALPHANUMERIC),
    ("AGE-SECRET-KEY-1 ya29. hvs. ATATT3", 20, _BASE64),
    ("hooks.slack.com/services/ discord.com/api/webhooks/", 20, _BASE64),
    ("sk-", 20, _WORD),
    ("eyJ SG.", 30, _DOTTED),
)
_PREFIXES = [
    (prefix, least, alphabet)
    for prefixes, least, alphabet in _TOKENS
    for prefix in prefixes.split()
]

_NAME_LANDMARKS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "_pat", "sig")
_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "secret", "token", "credential", "credentials"),
    *("apikey", "accesskey", "accountkey", "privatekey", "secretkey", "licensekey"),
    *("encryptionkey", "masterkey", "signingkey", "subscriptionkey"),
)
# These mean a secret only in capitals, as environment variables are written: `sort_key` is none.
_SECRET_WORDS = frozenset(("KEY", "PASS", "PAT", "AUTH", "TOKEN", "SECRET", "PASSWORD"))
_ABOUT_A_SECRET = (
    *("file", "path", "dir", "name", "id", "url", "uri", "sock", "type", "mode", "stdin"),
    *("count", "limit", "length", "size", "budget", "ttl", "rate", "enabled"),
)
_NO_VALUE = frozenset(("true", "false", "null", "none", "nil", "str", "string", "bytes"))
_LONGEST_NAME = 80
_KEY_BEGINS, _KEY_ENDS, _KEY_LABEL = "-----BEGIN ", "-----END ", "PRIVATE KEY"


def find_all(text: str) -> Spans:
    """Where the secrets are. The spans come in no order, and may overlap."""
    yield from find_unmistakable(text)
    # This is the one letter that grows in lower case, which would shift every position.
    lower = text.replace("\u0130", "i").lower()
    yield from _private_keys(text)
    yield from _headers(text, lower)
    yield from _user_options(text)
    for landmark in _NAME_LANDMARKS:
        if landmark in lower:
            yield from _assignments(text, lower, landmark)


def find_unmistakable(text: str) -> Spans:
    """The secrets that nothing else looks like, not even a file's name."""
    for prefix, least, alphabet in _PREFIXES:
        if prefix in text:
            yield from _tokens(text, prefix, least, alphabet)
    yield from _url_passwords(text)


def names_a_secret(name: str) -> bool:
    words = name[-_LONGEST_NAME:].replace("-", "_").replace(".", "_").strip("_" + _DIGITS)
    joined = words.replace("_", "").lower()
    if joined.endswith(_SECRET_ENDINGS) or joined in ("authorization", "xamzsignature"):
        return True
    if joined.endswith(_ABOUT_A_SECRET):
        return False
    parts = words.split("_")
    if len(parts) > 1 and parts[-1].lower() in ("pwd", "pass"):
        return parts[0].lower() not in ("first", "second", "last", "next", "single", "should")
    return len(parts) > 1 and not _SECRET_WORDS.isdisjoint(parts)


def _tokens(text: str, prefix: str, least: int, alphabet: str) -> Spans:
    position = 0
    while (start := text.find(prefix, position)) >= 0:
        position = start + len(prefix)
        if _starts_a_word(text, start):
            end = _skip(text, position, alphabet)
            if end - position >= least and _is_token(prefix, text[position:end]):
                yield start, end
            position = end


def _is_token(prefix: str, rest: str) -> bool:
    if prefix in ("eyJ", "SG."):
        return "." in rest.rstrip(".")
    if prefix == "sk-":  # Names such as sk-learn-pipeline-experiments are short lower-case words.
        return not rest.islower() or max(map(len, rest.replace("_", "-").split("-"))) >= 16
    return True


def _starts_a_word(text: str, start: int) -> bool:
    """After an escaped newline, a colour code or a %-escape, a letter is no part of a word."""
    before = text[max(start - 12, 0) : start]
    if not before or before[-1] not in _ALPHANUMERIC:
        return True
    coloured = before[-1] == "m" and before[:-1].rstrip(_DIGITS + ";").endswith("[")
    return coloured or before[-2:-1] == "\\" or before[-3:-2] == "%"


def _url_passwords(text: str) -> Spans:
    end = 0
    while (start := text.find("://", end) + 3) > 2:
        end = _until(text, start, _SPACE + '/"')
        user, _, password = text[start:end].rpartition("@")[0].partition(":")
        if password and not _is_reference(password):
            start += len(user) + 1
            yield start, start + len(password)
        elif len(user) >= 32 and user.isalnum():  # A token in the user's place.
            yield start, start + len(user)
        end = max(start, end - 1)


def _private_keys(text: str) -> Spans:
    end, last_line = 0, 0
    while (start := text.find(_KEY_BEGINS, end)) >= 0:
        end = start + len(_KEY_BEGINS)
        if _KEY_LABEL not in text[end : end + 30]:
            continue
        if 0 <= last_line < end:
            last_line = text.find(_KEY_ENDS, end)
        if last_line >= 0:
            end = _skip(text, _skip(text, last_line + len(_KEY_ENDS), _ALPHANUMERIC + " "), "-")
        else:  # The key was cut off.
            end = _skip(text, end, _BASE64 + _SPACE + "\\:,")
        yield start, end


def _headers(text: str, lower: str) -> Spans:
    for scheme in ("bearer ", "basic ", "token ", "cookie: "):
        end = 0
        while (found := lower.find(scheme, end)) >= 0:
            start = _skip(text, found + len(scheme), " ")
            if scheme == "cookie: ":
                end = _until(text, start, "\r\n\"'")
                secret = "=" in text[start:end]
            else:
                end = _skip(text, start, _BASE64)
                word = text[start:end].rstrip(".")
                random = len(word) >= 20 or (len(word) >= 8 and not word.isalpha())
                in_header = "authorization" in lower[max(found - 20, 0) : found]
                secret = in_header or (scheme == "bearer " and random)
            if secret and end > start:
                yield start, end


def _user_options(text: str) -> Spans:
    """The password in curl's `-u name:password`."""
    if "curl" not in text:
        return
    for option in (" -u ", " --user "):
        end = 0
        while (found := text.find(option, end)) >= 0:
            start, end = _value_at(text, found + len(option))
            user, _, password = text[start:end].partition(":")
            if password and not password.isdecimal() and not _is_reference(password):
                yield start + len(user) + 1, end


def _assignments(text: str, lower: str, landmark: str) -> Spans:
    """The values in `NAME=value`, `"name": "value"` and `--name value`."""
    end = 0
    while (found := lower.find(landmark, end)) >= 0:
        end = _skip(text, found, _WORD)
        before = text[max(found - _LONGEST_NAME, 0) : found]
        name = before[len(before.rstrip(_WORD)) :] + text[found:end]
        # Alone these words are common, as in a test's `PASS: name`.
        bare = name in ("KEY", "PASS") and text.startswith("=", end)
        if (
            not (bare or names_a_secret(name))
            or (start := _after_separator(text, name, end)) is None
        ):
            continue
        spaced = text[end:start] != "="
        first, end = _value_at(text, start)
        value = text[first:end]
        # Source code assigns calls and types to such names, and a header names its scheme first.
        code = first == start and text.startswith("(", end)
        if code and not spaced and value not in ("", "$"):
            code, end = False, _until(text, end, _SPACE + "\"'")
        scheme = value.partition(" ")[0].lower() in ("bearer", "basic", "token")
        if value and not (code or scheme or _is_reference(value) or value.lower() in _NO_VALUE):
            yield first, end


def _after_separator(text: str, name: str, position: int) -> int | None:
    gap = text[position : position + 40]
    rest = gap.lstrip("\\\"']").lstrip(" \t")
    if rest.startswith(("==", "::")):
        return None
    if rest.startswith(("=", ":")):
        bare_equals = gap.startswith(("= ", "=\t"))  # `NAME= command` assigns nothing.
        rest = rest[2:] if rest.startswith((":=", "=>")) else rest[1:]
        return None if bare_equals else position + len(gap) - len(rest.lstrip(" \t"))
    if name.startswith("--") and gap.startswith(" ") and not rest.startswith("-"):
        return position + len(gap) - len(rest)
    return None


def _value_at(text: str, start: int) -> tuple[int, int]:
    """Where the value is that starts here, less its quotes, so that a command still parses."""
    for quote in ('"', "'", '\\"'):
        if text.startswith(quote, start):
            end = start = start + len(quote)
            if text[start : start + 1] in _SPACE + ";)":  # It closes, as in `grep "TOKEN=" .env`.
                return start, start
            while (end := _until(text, end, quote[0] + "\\\n")) < len(text):
                if text[end] == "\n" or text.startswith(quote, end):
                    break
                end += 2
            return start, min(end, len(text))
    return start, _until(text, start, _SPACE + "\"'`;&|<>()")


def _is_reference(value: str) -> bool:
    """Whether this only says where the secret is, as `$TOKEN` and `${{ secrets.X }}` do."""
    variable = value[0] == "$" and (
        len(value) == 1 or (value[1:].isidentifier() and value.isupper())
    )
    return variable or value.startswith(("${", "$(", "$env:", "{{")) or value in ("{", "[")


def _skip(text: str, position: int, alphabet: str) -> int:
    """The end of the run of these characters."""
    while piece := text[position : position + 128]:
        rest = piece.lstrip(alphabet)
        position += len(piece) - len(rest)
        if rest:
            break
    return position


def _until(text: str, position: int, stops: str) -> int:
    """The position of the first of these characters, or the end."""
    for index in range(position, len(text)):
        if text[index] in stops:
            return index
    return len(text)
