"""Pick attributes out of the events of a log."""


def fields(events, name, *keys):
    """Some attributes of each event with this name; a single one is not wrapped."""
    rows = [tuple(map(event.attrs.get, keys)) for event in events if event.name == name]
    return [row[0] for row in rows] if len(keys) == 1 else rows
