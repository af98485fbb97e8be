"""Shell completions, generated from the usage texts."""
