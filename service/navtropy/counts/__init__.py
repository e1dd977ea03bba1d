"""The mutable tables: each is a fold over the stream of transitions."""
