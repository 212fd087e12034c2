"""The investigator's questions: history, tracing and repair."""
