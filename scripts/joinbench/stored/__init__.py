"""Reads tables in the native layout, and gives their numbers their meaning."""
