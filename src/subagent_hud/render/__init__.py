"""From a snapshot to lines of styled spans, and from those to text."""
