"""The chronicle: the database of past sessions that VS Code Chat and Copilot CLI each keep."""

IF_EMPTY = (
    "run /chronicle:reindex in the editor's chat to fill it from earlier sessions; "
    "beware that this uploads session data when sync (chat.sessionSync.enabled) is on"
)
