"""Actors that play games, and the pool that holds the finished ones."""
