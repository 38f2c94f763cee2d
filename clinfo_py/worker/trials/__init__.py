"""Functional tests. Each takes a session and its task, and returns a Trial or raises WrongData."""

from . import arithmetic, basics, memory, repetition, sharing, work_groups

__all__ = ["arithmetic", "basics", "memory", "repetition", "sharing", "work_groups"]
