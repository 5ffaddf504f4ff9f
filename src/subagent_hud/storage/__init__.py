"""Files: following logs, the cache, and where things are kept."""
