"""`tree`, `watch` and `demo`: the same snapshot and rows as the status line, drawn with rich."""
