"""Configuration. `config` is what a tick reads; pydantic checks the file only when it changes."""
