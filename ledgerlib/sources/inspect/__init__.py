"""A config for unknown tables: what their rows prove, and questions about the rest."""
