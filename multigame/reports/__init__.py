"""From run folders to ratings, transfer measures, statistics and a report."""
