"""What each benchmark enqueues, and how its result is verified."""
