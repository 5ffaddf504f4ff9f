"""Themed names for agents that have none."""
