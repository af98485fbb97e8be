"""Recognise and answer what a CLI asks for itself, such as a title or a choice of model."""

import json
import re

from tests.live.model.script import Step, Tokens
from tests.live.model.wires import Request

SIDE_TOKENS = Tokens(input=17, output=3)

_TITLE = "Scripted session"
# One object serves every caller, since each reads only its own keys.
_JSON_ANSWER = {
    "title": _TITLE,
    "complexity_reasoning": "Scripted.",
    "complexity_score": 1,
    "reasoning": "Scripted.",
    "model_choice": "flash",
    "next_speaker": "user",
}
# An agent's own instructions may mention titles too, but not in their opening.
_OPENING_LENGTH = 400


def side_answer(request: Request) -> Step | None:
    """Having no tools is not enough to tell, because a debrief has none either."""
    if request.tools:
        return None
    if request.wants_json:
        return Step(text=json.dumps(_JSON_ANSWER), tokens=SIDE_TOKENS)
    if re.search(r"\btitles?\b", request.system[:_OPENING_LENGTH], re.IGNORECASE):
        return Step(text=_TITLE, tokens=SIDE_TOKENS)
    return None
