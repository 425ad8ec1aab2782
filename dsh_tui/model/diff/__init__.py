"""How two branches, or two texts, differ."""
