"""Functional tests. Each takes a session and its task, and returns a Trial or raises WrongData."""

from . import allocation, arithmetic, basics, memory, repetition, sharing, work_groups

__all__ = ["allocation", "arithmetic", "basics", "memory", "repetition", "sharing", "work_groups"]
