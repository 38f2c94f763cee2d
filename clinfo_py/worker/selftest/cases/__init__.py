"""One module or package for each group. Its function `cases(target)` yields the group's cases."""
